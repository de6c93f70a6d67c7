from nca_core.io.results import read_records
from nca_core.pipeline.job import job
from nca_core.plots.contrasts import contrast_table, draw_contrasts
from nca_core.plots.style import save_figure

with job(snakemake):
    table = contrast_table(
        read_records(snakemake.input.contrasts),
        read_records(snakemake.input.regulators, index=True),
    )
    save_figure(draw_contrasts(table, snakemake.params.title), table, snakemake.output[0])
