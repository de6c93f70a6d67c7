"""Run the workflow in the current folder."""

import argparse
import logging
from pathlib import Path

from nca_core.pipeline.bundle import BUNDLE

HELP = f"""usage: nca run [targets] [Snakemake's options]

{__doc__} The usual options:

  --cores N          use N cores; by default, all of them
  --configfile FILE  use FILE in place of config/config.yaml
  --dry-run          list the jobs, and run none
  --keep-going       after a job fails, still run those that do not need it
  --profile slurm    submit the jobs to Slurm

`snakemake --help` lists the rest."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # With no prefix to mark an option, argparse hands over every word in its order.
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace) -> None:
    """Exits with Snakemake's status."""
    if {"-h", "--help"} & set(args.words):
        print(HELP)
        return
    from snakemake import cli

    from nca_core.pipeline.config_file import check_config_file

    words = ["--snakefile", str(BUNDLE / "Snakefile"), *args.words]
    options = cli.get_argument_parser().parse_args(words)
    # Snakemake reads these before the Snakefile can check them.
    for path in options.configfile or ():
        check_config_file(path)
    if options.profile and cli.get_profile_dir("slurm") is None:
        words = _with_packaged_profile(words)
    has_profile = options.profile or options.workflow_profile or Path("profiles/default").exists()
    if not (options.cores or options.jobs or has_profile):
        words = ["--cores", "all", *words]
    # Snakemake prints its own messages.
    logging.getLogger("snakemake").propagate = False
    cli.main(words)


def _with_packaged_profile(words: list[str]) -> list[str]:
    option = f"--profile={BUNDLE / 'workflow/profiles/slurm'}"
    replaced: list[str] = []
    for word in words:
        if word == "slurm" and replaced[-1] == "--profile":
            replaced[-1] = option
        else:
            replaced.append(option if word == "--profile=slurm" else word)
    return replaced
