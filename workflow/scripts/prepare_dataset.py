import pandas as pd

from nca_core.config.datasets import Dataset
from nca_core.io.output import write_table
from nca_core.pipeline.dataset import prepare_dataset, save_study
from nca_core.pipeline.job import job

with job(snakemake):
    params, outputs = snakemake.params, dict(snakemake.output.items())
    study = prepare_dataset(
        Dataset(**params.settings), dict(snakemake.input.items()), params.folder
    )
    save_study(study, outputs.pop("study"))
    tables = study.tables()
    for name, path in outputs.items():
        write_table(tables.get(name, pd.DataFrame()), path)
