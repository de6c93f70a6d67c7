from pathlib import Path

import pandas as pd

from nca_core.io.output import read_result, write_table
from nca_core.pipeline.job import job
from nca_core.plots.links import TITLES, protocol_figure, robustness_figure
from nca_core.plots.style import save_figure
from nca_core.studies.link_claims import link_claims
from nca_core.studies.link_evaluation import summarise

with job(snakemake):
    label, folder = snakemake.params.label, Path(snakemake.output.metrics).parent
    summary = summarise(pd.concat(map(read_result, snakemake.input)))
    write_table(summary, snakemake.output.metrics)
    write_table(link_claims(summary, label), snakemake.output.claims)
    for protocol in TITLES:
        save_figure(*protocol_figure(summary, protocol, label), folder / f"{protocol}.png")
    save_figure(*robustness_figure(summary, label), folder / "robustness.png")
