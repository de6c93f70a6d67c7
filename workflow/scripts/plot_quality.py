from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.activities import quality_figure
from nca_core.plots.findings import is_simulated, marked
from nca_core.plots.quality import QUALITY
from nca_core.plots.style import save_figure

with job(snakemake):
    title = marked(snakemake.wildcards.dataset, is_simulated(snakemake.input.checks))
    for kind in QUALITY:
        table = read_records(snakemake.input[kind])
        save_figure(quality_figure(kind, table, title), table, snakemake.output[kind][0])
