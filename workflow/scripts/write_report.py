import json
import os
from pathlib import Path

import pandas as pd

from nca_core.claims import claims_table
from nca_core.io.output import whole_file, write_table
from nca_core.io.results import read_texts
from nca_core.pipeline.console import said
from nca_core.pipeline.job import job
from nca_core.plots.tables import SavedTables, rows_of
from nca_core.provenance import provenance
from nca_core.report.outputs import Output
from nca_core.report.page import render_report
from nca_core.report.run import Run, ShownFit

with job(snakemake):
    files, params = snakemake.output, snakemake.params
    claims = pd.concat([read_texts(path) for path in snakemake.input.claims] or [claims_table([])])
    write_table(claims, files.claims)
    record, folder = provenance(params.settings, snakemake.input.origins), Path(files.report).parent
    run = Run(
        params.settings["name"],
        json.loads(record),
        {name: SavedTables(paths) for name, paths in params.studies.items()},
        [ShownFit(*fit, SavedTables(paths), filtered) for fit, paths, filtered in params.fits],
        params.settings["priors"],
        [Output(*fields) for fields in params.outputs],
        {os.path.relpath(log, folder): said(Path(log), "WARNING") for log in params.logs},
        rows_of({"claims": claims}, "claims"),
        folder,
    )
    page, summary = render_report(run)
    for path, text in {
        files.provenance: record,
        files.report: page,
        files.summary: summary,
    }.items():
        with whole_file(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
