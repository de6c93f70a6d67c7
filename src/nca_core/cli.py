"""The `nca` command."""

import argparse
import logging
import sys
from collections.abc import Sequence

from nca_core.commands import apply, check, fit, init, rank, run
from nca_core.errors import InputError, describe
from nca_core.process import collect_rarely

COMMANDS = {"init": init, "run": run, "fit": fit, "apply": apply, "check": check, "rank": rank}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # Run as the command, and not called by another program.
        collect_rarely()
    parser = argparse.ArgumentParser(
        prog="nca", description="Regulator activities from expression and a prior network."
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        summary = str(module.__doc__).splitlines()[0]
        module.add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    args = parser.parse_args(argv)
    logging.basicConfig(format="nca: %(message)s")
    try:
        return COMMANDS[args.command].run(args) or 0
    except (InputError, OSError) as error:
        print(f"nca: error: {describe(error)}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2
