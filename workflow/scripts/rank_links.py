import json
from pathlib import Path

from nca_core.io.output import whole_file, write_table
from nca_core.links.model import fit_link_data
from nca_core.links.sources import link_set
from nca_core.pipeline.job import job

with job(snakemake):
    given, seed = snakemake.params.settings, snakemake.params.seed
    sources = dict(zip(snakemake.params.sources, snakemake.input.sources, strict=True))
    data = link_set(given, sources, seed)
    model = fit_link_data(data, given["method"], given["options"].get(given["method"], {}), seed)
    tables, lookup = model.results(given["top"], given["best"], given["keep_known"])
    for name, table in tables.items():
        write_table(table, Path(snakemake.output.lookup).with_name(f"{name}.tsv"))
    for name, table in data.tables().items():
        write_table(table, Path(snakemake.output.data, name))
    with whole_file(snakemake.output.lookup) as scratch:
        scratch.write_text(json.dumps(lookup, separators=(",", ":")), encoding="utf-8")
