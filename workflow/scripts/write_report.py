from pathlib import Path

import pandas as pd

from nca_core.claims import claims_table
from nca_core.io.output import whole_file, write_table
from nca_core.io.results import read_texts
from nca_core.pipeline.job import job
from nca_core.pipeline.outputs import Output
from nca_core.provenance import provenance
from nca_core.report.page import render_report

with job(snakemake):
    files = snakemake.output
    claims = [read_texts(path) for path in snakemake.input.claims]
    write_table(pd.concat(claims or [claims_table([])]), files.claims)
    record = provenance(snakemake.params.settings, snakemake.input.origins)
    outputs = [Output(*fields) for fields in snakemake.params.outputs]
    page = render_report(outputs, record, Path(files.report).parent)
    for path, text in ((files.provenance, record), (files.report, page)):
        with whole_file(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
