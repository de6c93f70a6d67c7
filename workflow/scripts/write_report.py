from pathlib import Path

import pandas as pd

from nca_core.claims import claims_table
from nca_core.io.output import whole_file, write_table
from nca_core.io.results import read_texts
from nca_core.pipeline.console import said
from nca_core.pipeline.job import job
from nca_core.provenance import provenance
from nca_core.report.outputs import FitFiles, Output
from nca_core.report.page import render_report

with job(snakemake):
    files, params = snakemake.output, snakemake.params
    claims = [read_texts(path) for path in snakemake.input.claims]
    write_table(pd.concat(claims or [claims_table([])]), files.claims)
    record = provenance(params.settings, snakemake.input.origins)
    page, summary = render_report(
        Path(files.report).parent,
        record,
        fits=[FitFiles(*fields) for fields in params.fits],
        outputs=[Output(*fields) for fields in params.outputs],
        warnings={log: said(log, "WARNING") for log in map(Path, params.logs)},
        catalogue=params.catalogue,
    )
    for path, text in {
        files.provenance: record,
        files.report: page,
        files.summary: summary,
    }.items():
        with whole_file(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
