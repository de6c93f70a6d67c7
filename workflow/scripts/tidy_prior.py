from nca_core.io.networks import read_edges
from nca_core.io.output import write_table
from nca_core.network.prior import tidy_network
from nca_core.network.summary import summarise_prior
from nca_core.pipeline.job import job

with job(snakemake):
    listed = read_edges(snakemake.input[0], snakemake.params.worksheet, snakemake.params.columns)
    network = tidy_network(listed)
    write_table(network, snakemake.output.network)
    write_table(summarise_prior(listed, network), snakemake.output.summary)
