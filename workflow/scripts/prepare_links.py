from nca_core.io.output import write_table
from nca_core.links.files import write_link_data
from nca_core.links.labels import problem_of
from nca_core.links.sources import build_link_set, write_extras
from nca_core.pipeline.job import job

with job(snakemake):
    sources = dict(zip(snakemake.params.sources, snakemake.input.sources, strict=True))
    data, matches, extras = build_link_set(
        snakemake.params.settings, sources, snakemake.params.seed
    )
    problem_of(data.links, data.features["row"], data.features["column"])  # Refuse bad ids here.
    write_link_data(data, snakemake.output.data)
    write_extras(extras, snakemake.output.data)
    write_table(matches, snakemake.output.matches)
