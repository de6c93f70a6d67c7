"""Make a project folder with a config, the examples, the papers' config and a Snakefile."""

import argparse
import shlex
from pathlib import Path

from nca_core.io.catalogue import BUNDLE, catalogue, fetch

EXAMPLES = {"airway": ("airway_counts", "airway_samples")}
"""For each config in examples/ that can fetch its own data, the sources that it reads."""
CONFIG = "config/config.yaml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="files already there are kept")
    parser.add_argument(
        "--example", choices=EXAMPLES, help="fetch this real study, in place of simulated data"
    )


def run(args: argparse.Namespace) -> None:
    from nca_core.io.output import whole_file

    configs = sorted((BUNDLE / "config").rglob("*.yaml"))
    originals = {str(path.relative_to(BUNDLE)): path for path in configs}
    originals["Snakefile"] = BUNDLE / "workflow/project.smk"
    example, option = f"config/examples/{args.example}.yaml", ""
    if args.example:
        originals[CONFIG] = originals[example]
        for source in EXAMPLES[args.example]:
            originals[f"data/{catalogue()[source]['file']}"] = fetch(source)
    for name, original in originals.items():
        copy, content = args.folder / name, original.read_bytes()
        if not copy.exists():
            with whole_file(copy) as scratch:
                scratch.write_bytes(content)
        elif copy.read_bytes() != content:
            print(f"Kept {copy}, which was already there.")
            option = f" --configfile {example}" if args.example and name == CONFIG else option
    settings = args.folder / (example if option else CONFIG)
    print(f"The project is ready. Its settings are in {settings}.")
    print(f"To run it: cd {shlex.quote(str(args.folder))} && nca run{option}")
