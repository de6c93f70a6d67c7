# The validated config, and what all stages share.

import os
import re
from functools import cache
from pathlib import Path

from nca_core.config.settings import load_config
from nca_core.digest import library_digest
from nca_core.io.catalogue import BUNDLE
from nca_core.pipeline.config_file import DEFAULT_CONFIG, check_config_file, refusing_bad_config
from nca_core.pipeline.console import announce
from nca_core.pipeline.freshness import texts_in, users_among
from nca_core.pipeline.warm import prepare_shell
from nca_core.provenance import checksum
from nca_core.report.outputs import Output

ROOT = BUNDLE

with refusing_bad_config():
    for path in workflow.overwrite_configfiles or [DEFAULT_CONFIG]:
        check_config_file(path)

# Snakemake would merge a --configfile into the default. Here it replaces the default.
if not workflow.overwrite_configfiles:

    configfile: DEFAULT_CONFIG


with refusing_bad_config():
    CONFIG = load_config(config)

prepare_shell()

RESULTS = f"results/{CONFIG.name}"
LOGS = f"{RESULTS}/logs"
OUTPUTS = []
CLAIMS = []
USER_FILES = {text for text in texts_in(CONFIG.plain()) if os.path.exists(text)}
checksum_once = cache(checksum)
announce(RESULTS)


def publish(path, section, group, title, caption):
    """Make a table or a figure a target of the run, and an entry of its report."""
    OUTPUTS.append(Output(path, section, group, title, caption))


def figure(stem):
    """The three files of a figure. The first is the PNG."""
    return multiext(stem, ".png", ".pdf", ".tsv")


def code(script):
    """A param that changes with the library code that a script uses."""
    return library_digest(ROOT / "workflow" / "scripts" / script)


def content(files):
    """A param that changes with the content of the user's files or folders that an input function names."""
    return lambda wildcards: {
        path: checksum_once(path) for path in users_among(texts_in(files(wildcards)), USER_FILES)
    }


def memory(base, times_input=0):
    """A job's mem_mb: what its libraries take, and a multiple of its inputs' unpacked size."""

    def megabytes(wildcards, input):
        packing = (5 if file.endswith((".gz", ".xlsx")) else 1 for file in input)
        sizes = (size * times for size, times in zip(input.size_files_mb, packing))
        return round(base + times_input * sum(sizes))

    return megabytes


def one_of(names):
    """A wildcard constraint that admits only these names."""
    return "|".join(re.escape(name) for name in names) or "(?!)"


def chunks(n_replicates, size):
    """The replicates of a study in batches, as 'first-last' for a {chunk} wildcard."""
    starts = range(0, n_replicates, size)
    return [f"{start}-{min(start + size, n_replicates) - 1}" for start in starts]


def replicates_in(wildcards):
    """The replicate numbers of a job's {chunk}."""
    first, last = map(int, wildcards.chunk.split("-"))
    return list(range(first, last + 1))


wildcard_constraints:
    chunk=r"\d+-\d+",
