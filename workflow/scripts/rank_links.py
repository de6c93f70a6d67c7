from pathlib import Path

from nca_core.links.files import read_link_data
from nca_core.links.ranking import rank_into
from nca_core.links.sources import read_extras
from nca_core.pipeline.job import job

with job(snakemake):
    given, folder = snakemake.params, Path(snakemake.output[0]).parent
    data = read_link_data(snakemake.input.data)
    extras = read_extras(snakemake.input.data) if given.method == "tslincrna" else {}
    options = given.options | extras
    rank_into(folder, data, given.method, options, given.seed, given.top, given.keep_known)
