# Where the other stages find public files. A path under `sources:` replaces a download.

import os

from nca_core.config.priors import check_source_names
from nca_core.io.catalogue import catalogue

CATALOGUE = catalogue()
SOURCE_ROWS = {row["file"]: row for row in CATALOGUE.values() if row["file"]}
LOCAL_PLATFORMS = {name: path for name, path in CONFIG.sources.items() if name.startswith("GPL")}

with refusing_bad_config():
    check_source_names(
        CATALOGUE, CONFIG.sources, {name: prior.source for name, prior in CONFIG.priors.items()}
    )


def source_file(name):
    """The file of a row of sources.tsv."""
    return CONFIG.sources.get(name) or f"resources/{CATALOGUE[name]['file']}"


def series_file(accession, platform=None):
    """A series matrix. A series on several platforms needs `platform`."""
    series = f"{accession}-{platform}" if platform else accession
    local = CONFIG.sources.get(series) or CONFIG.sources.get(accession)
    return local or f"resources/{series}_series_matrix.txt.gz"


def platform_file(accession):
    """A platform's table."""
    return CONFIG.sources.get(accession) or f"resources/{accession}.platform"


def series_matrix(wildcards):
    return series_file(*wildcards.series.split("-"))


def series_companion(kind, accession, platform=None):
    """What a series matrix lacks: its "platform" table, or the "counts" of a sequencing series."""
    return f"resources/{accession}{f'-{platform}' if platform else ''}.{kind}"


def untracked(value):
    """A param whose change reruns nothing: Snakemake skips those that take `resources`."""
    return lambda wildcards, resources: value


# Moving the mirror must not delete files that are already here, and may not be had again offline.
MIRROR = untracked(CONFIG.mirror or os.environ.get("NCA_MIRROR"))
LISTED = untracked([row for row in CATALOGUE.values() if row["kind"] == "platform"])
LOCAL_CONTENT = (
    content(lambda w: [series_matrix(w), LOCAL_PLATFORMS]) if CONFIG.sources else untracked(None)
)
