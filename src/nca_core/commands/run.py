"""Run the workflow in the current folder."""

import argparse
import logging

from nca_core.pipeline.bundle import BUNDLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # With no prefix to mark an option, argparse hands over every word in its order.
    parser.prefix_chars = "\0"
    parser.add_argument("words", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace) -> int:
    from snakemake import cli

    from nca_core.pipeline.config_file import check_config_file

    options, _ = _own_options().parse_known_args(args.words)
    # Snakemake reads these before the Snakefile can check them.
    for path in options.configfile:
        check_config_file(path)
    words = list(args.words)
    if "slurm" in options.profile and cli.get_profile_dir("slurm") is None:
        words = _with_packaged_profile(words)
    # Snakemake prints its own messages.
    logging.getLogger("snakemake").propagate = False
    try:
        cli.main(["--snakefile", str(BUNDLE / "Snakefile"), *words])
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def _own_options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nca run",
        description=__doc__,
        epilog="Targets and all other options go to Snakemake, such as --cores N, --dry-run and "
        "--keep-going. `snakemake --help` lists them.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--configfile",
        "--configfiles",
        nargs="+",
        default=[],
        metavar="FILE",
        help="a config to use in place of config/config.yaml",
    )
    parser.add_argument(
        "--profile",
        action="append",
        default=[],
        help="a Snakemake profile; `slurm` is the packaged one, unless you have one of that name",
    )
    return parser


def _with_packaged_profile(words: list[str]) -> list[str]:
    option = f"--profile={BUNDLE / 'workflow/profiles/slurm'}"
    replaced: list[str] = []
    for word in words:
        if word == "slurm" and replaced[-1:] == ["--profile"]:
            replaced[-1] = option
        else:
            replaced.append(option if word == "--profile=slurm" else word)
    return replaced
