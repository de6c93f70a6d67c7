from nca_core.errors import naming
from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.studies.calibration import calibrate

with job(snakemake), naming(*snakemake.input):
    network = read_records(snakemake.input.network)
    write_table(calibrate(network, **snakemake.params.settings), snakemake.output[0])
