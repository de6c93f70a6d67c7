"""Make a project folder with the default config, the examples and the papers' config."""

import argparse
import shlex
from pathlib import Path

from nca_core.pipeline import BUNDLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="files already there are kept")


def run(args: argparse.Namespace) -> None:
    for original in sorted((BUNDLE / "config").rglob("*.yaml")):
        copy = args.folder / original.relative_to(BUNDLE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            with copy.open("xb") as file:
                file.write(original.read_bytes())
        except FileExistsError:
            print(f"Kept {copy}, which was already there.")
    print(f"The project is ready. Its settings are in {args.folder / 'config/config.yaml'}.")
    print(f"To run it: cd {shlex.quote(str(args.folder))} && nca run")
