"""Run the workflow in the current folder."""

import argparse
import logging
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from nca_core.errors import InputError
from nca_core.io.catalogue import BUNDLE

SHOW = "--show-snakemake"
HELP = f"""usage: nca run [targets] [Snakemake's options]

{__doc__} After an interruption, it goes on where it stopped.

  --cores N          use N cores; by default, all of them
  --configfile FILE  use FILE in place of config/config.yaml
  --dry-run          list the jobs, and run none
  --keep-going       after a job fails, still run those that do not need it
  --profile slurm    submit the jobs to Slurm; this needs the `slurm` extra
  {SHOW}   print Snakemake's own output, which otherwise goes to a log

`snakemake --help` lists the rest."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # With no prefix to mark an option, argparse hands over every word in its order.
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace) -> int:
    """Returns Snakemake's status."""
    from nca_core.pipeline.config_file import check_config_file, require_posix
    from nca_core.pipeline.warm import warm_up

    require_posix()
    if {"-h", "--help"} & set(args.words):
        print(HELP)
        return 0
    if not {"-n", "--dry-run", "--profile"} & {word.partition("=")[0] for word in args.words}:
        warm_up()
    from snakemake import cli

    from nca_core.pipeline.console import run_quietly

    words = [word for word in args.words if word != SHOW]
    # The workflow has a lock of its own, which a killed run cannot leave behind.
    words = ["--nolock", "--rerun-incomplete", "--snakefile", str(BUNDLE / "Snakefile"), *words]
    if _names_slurm(words, "--profile") and cli.get_profile_dir("slurm") is None:
        _require_slurm()
        words = _with_packaged_profile(words)
    if _names_slurm(words, "--executor"):
        _require_slurm()
    options = cli.get_argument_parser().parse_args(words)
    # Snakemake reads these before the Snakefile can check them.
    for path in options.configfile or ():
        check_config_file(path)
    if not (options.profile or options.workflow_profile or Path("profiles/default").exists()):
        cores = [] if options.cores or options.jobs else ["--cores", "all"]
        words = [*cores, "--scheduler", "greedy", *words]
    logging.getLogger("snakemake").propagate = False
    if SHOW in args.words or options.verbose or options.dryrun:
        return cli.main(words)
    return run_quietly(lambda: cli.main(words), progress=options.quiet is None)


def _names_slurm(words: list[str], option: str) -> bool:
    return f"{option}=slurm" in words or (option, "slurm") in pairwise(words)


def _require_slurm() -> None:
    if not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError(
            "Slurm needs nca-core's `slurm` extra. In the folder that you installed nca-core "
            "from, run: pip install '.[slurm]'"
        )


def _with_packaged_profile(words: list[str]) -> list[str]:
    option = f"--profile={BUNDLE / 'workflow/profiles/slurm'}"
    replaced: list[str] = []
    for word in words:
        if word == "slurm" and replaced[-1] == "--profile":
            replaced[-1] = option
        else:
            replaced.append(option if word == "--profile=slurm" else word)
    return replaced
