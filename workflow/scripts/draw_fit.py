from nca_core.io.output import read_result
from nca_core.pipeline.job import job
from nca_core.plots.activities import fit_figures
from nca_core.plots.style import save_figure

with job(snakemake):
    files = snakemake.input
    uncertainty = files.get("uncertainty")
    figures = fit_figures(
        activities=read_result(files.activities, index=True),
        scores=read_result(files.scores, index=True),
        uncertainty=uncertainty and read_result(uncertainty, text=("regulator", "sample")),
        regulators=read_result(files.regulators, index=True),
        edges=read_result(files.edges, text=("source", "target")),
        history=read_result(files.history),
        expression=read_result(files.expression, index=True),
        columns=read_result(files.columns, text=("column", "condition")),
        highlight=snakemake.params.highlight,
        title=snakemake.params.title,
    )
    for name, (figure, table) in figures.items():
        save_figure(figure, table, snakemake.output[name][0])
