from nca_core.pipeline.job import job
from nca_core.plots.activities import FIGURES, Subject
from nca_core.plots.findings import findings_of, is_simulated, marked
from nca_core.plots.style import save_figure
from nca_core.plots.tables import SavedTables

with job(snakemake):
    params = snakemake.params
    study = SavedTables(params.study)
    found = findings_of(SavedTables(params.tables), study)[0]
    subject = Subject(found, marked(params.title, is_simulated(study["checks"])), params.highlight)
    for name, draw in FIGURES.items():
        save_figure(*draw(subject), snakemake.output[name][0])
