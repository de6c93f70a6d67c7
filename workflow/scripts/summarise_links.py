from pathlib import Path

import pandas as pd

from nca_core.io.output import write_table
from nca_core.io.results import read_records
from nca_core.links.claims import link_claims
from nca_core.links.evaluation import summarise
from nca_core.pipeline.job import job
from nca_core.plots.links import TITLES, protocol_figure, robustness_figure
from nca_core.plots.style import save_figure

with job(snakemake):
    label, folder = snakemake.params.label, Path(snakemake.output.metrics).parent
    summary = summarise(pd.concat(map(read_records, snakemake.input)))
    write_table(summary, snakemake.output.metrics)
    write_table(link_claims(summary, label), snakemake.output.claims)
    for protocol in TITLES:
        save_figure(*protocol_figure(summary, protocol, label), folder / f"{protocol}.png")
    save_figure(*robustness_figure(summary, label), folder / "robustness.png")
