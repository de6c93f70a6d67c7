from pathlib import Path

import pandas as pd

from nca_core.io.output import read_result, whole_file, write_table
from nca_core.pipeline.job import job
from nca_core.pipeline.outputs import Output
from nca_core.provenance import provenance
from nca_core.report.page import render_report
from nca_core.studies.claims import claims_table

with job(snakemake):
    files = snakemake.output
    claims = [read_result(path, text="all") for path in snakemake.input.claims]
    write_table(pd.concat(claims or [claims_table([])]), files.claims)
    record = provenance(snakemake.params.settings, snakemake.input.origins)
    outputs = [Output(*fields) for fields in snakemake.params.outputs]
    page = render_report(outputs, record, Path(files.report).parent)
    for path, text in ((files.provenance, record), (files.report, page)):
        with whole_file(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
