from nca_core.io.results import read_numbers, read_records
from nca_core.pipeline.job import job
from nca_core.plots.activities import fit_figures
from nca_core.plots.style import save_figure

with job(snakemake):
    files = snakemake.input
    uncertainty = files.get("uncertainty")
    figures = fit_figures(
        activities=read_numbers(files.activities),
        scores=read_numbers(files.scores),
        uncertainty=uncertainty and read_records(uncertainty),
        regulators=read_records(files.regulators, index=True),
        edges=read_records(files.edges),
        history=read_records(files.history),
        expression=read_numbers(files.expression),
        columns=read_records(files.columns),
        highlight=snakemake.params.highlight,
        title=snakemake.params.title,
    )
    for name, (figure, table) in figures.items():
        save_figure(figure, table, snakemake.output[name][0])
