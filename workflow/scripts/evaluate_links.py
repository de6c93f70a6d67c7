from nca_core.io.output import write_table
from nca_core.links.evaluation import Experiment, evaluate
from nca_core.links.files import read_link_data
from nca_core.links.labels import problem_of
from nca_core.links.sources import read_extras
from nca_core.pipeline.job import job

with job(snakemake):
    given, data = snakemake.params, read_link_data(snakemake.input.data)
    extras = given.options.get("tslincrna", {}) | read_extras(snakemake.input.data)
    options = given.options | {"tslincrna": extras}
    experiment = Experiment(**given.evaluation, options=options, seed=given.seed)
    problem = problem_of(data.links, data.features["row"], data.features["column"])
    write_table(evaluate(problem, experiment, given.repeats), snakemake.output[0])
