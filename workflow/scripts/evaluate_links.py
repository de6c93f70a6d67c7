from pathlib import Path

from nca_core.io.output import write_table
from nca_core.links.claims import link_claims
from nca_core.links.evaluation import Experiment, run_experiment, summarise
from nca_core.links.sources import link_set
from nca_core.pipeline.job import job
from nca_core.plots.links import link_figures
from nca_core.plots.style import save_figure

with job(snakemake):
    given, seed, label = snakemake.params.settings, snakemake.params.seed, snakemake.params.label
    sources = dict(zip(snakemake.params.sources, snakemake.input.sources, strict=True))
    data = link_set(given, sources, seed)
    options = given["options"] | {
        "tslincrna": given["options"].get("tslincrna", {}) | data.tslincrna
    }
    repeats = given["evaluation"].pop("repeats")
    experiment = Experiment(**given["evaluation"], options=options, seed=seed)
    lines, cuts = run_experiment(data.graph(), experiment, repeats, snakemake.threads)
    summary = summarise(lines)
    write_table(lines, snakemake.output.repeats)
    write_table(cuts, snakemake.output.cuts)
    write_table(summary, snakemake.output.metrics)
    write_table(link_claims(summary, label, snakemake.params.figures), snakemake.output.claims)
    for stem, drawn in link_figures(summary, label):
        save_figure(*drawn, Path(snakemake.output.metrics).with_name(f"{stem}.png"))
