from nca_core.config.datasets import Dataset
from nca_core.expression.pseudobulk import design_columns
from nca_core.io.cells import open_cells
from nca_core.pipeline.job import job
from nca_core.plots.cells import cell_panels, marker_heatmap, regulators_to_show
from nca_core.plots.findings import findings_of, is_simulated, marked
from nca_core.plots.style import save_figure
from nca_core.plots.tables import SavedTables

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    title = marked(params.title, is_simulated(files.dataset_checks))
    answers, settings = findings_of(SavedTables(params.tables), {}), Dataset(**params.settings)
    save_figure(*marker_heatmap(answers[-1], title), snakemake.output.markers[0])
    with open_cells(files.cell_activities) as cells:
        labels = [*filter(None, [settings.cells.type]), *design_columns(settings, cells.obs)]
        shown = regulators_to_show(answers, params.highlight)
        save_figure(*cell_panels(cells, labels, shown, title), snakemake.output.cells[0])
