from pathlib import Path

from nca_core.io.output import write_table
from nca_core.links.sources import link_set
from nca_core.pipeline.job import job

with job(snakemake):
    given, seed = snakemake.params.settings, snakemake.params.seed
    sources = dict(zip(snakemake.params.sources, snakemake.input.sources, strict=True))
    data = link_set(given, sources, seed)
    method, sizes = given["method"], (given["top"], given["best"], given["keep_known"])
    for name, table in data.ranked(method, given["options"].get(method, {}), seed, *sizes).items():
        write_table(table, Path(snakemake.output.matches).with_name(name))
    for name, table in data.tables().items():
        write_table(table, Path(snakemake.output.data, name))
    write_table(data.matches, snakemake.output.matches)
