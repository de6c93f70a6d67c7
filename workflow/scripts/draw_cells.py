from nca_core.config.datasets import Dataset
from nca_core.io.h5ad import open_cells
from nca_core.io.results import read_records
from nca_core.pipeline.cells import design_columns
from nca_core.pipeline.dataset import is_simulated
from nca_core.pipeline.job import job
from nca_core.plots.cells import cell_panels, marker_heatmap, regulators_to_show
from nca_core.plots.style import save_figure

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    title = params.title + " (simulated)" * is_simulated(files.checks)
    settings, markers = Dataset(**params.settings), read_records(files.markers)
    contrasts = read_records(files.contrasts) if files.contrasts else None
    save_figure(*marker_heatmap(markers, title), snakemake.output.markers[0])
    with open_cells(files.activities) as cells:
        labels = [*filter(None, [settings.cells.type]), *design_columns(settings, cells.obs)]
        shown = regulators_to_show(contrasts, markers, params.highlight)
        save_figure(*cell_panels(cells, labels, shown, title), snakemake.output.cells[0])
