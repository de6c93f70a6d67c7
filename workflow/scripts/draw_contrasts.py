from nca_core.io.output import read_result
from nca_core.pipeline.job import job
from nca_core.plots.contrasts import contrast_table, draw_contrasts
from nca_core.plots.style import save_figure

with job(snakemake):
    labels = ("contrast", "group", "versus", "regulator")
    table = contrast_table(
        read_result(snakemake.input.contrasts, text=labels),
        read_result(snakemake.input.regulators, index=True),
    )
    save_figure(draw_contrasts(table, snakemake.params.title), table, snakemake.output[0])
