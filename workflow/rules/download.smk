# Public files, from the mirror or the network into resources/, which all runs share.
#
# These rules have no `code` param: a new version of the library is no reason to download again.
# They run where Snakemake does, because cluster nodes are often offline.


include: "lookups/download.smk"


# One download at a time, as NCBI asks.
workflow.register_resource("downloads", 1)

SERIES_NAME = r"GSE\d+(-GPL\d+)?"


rule download_source:
    """A row of sources.tsv."""
    output:
        "resources/{file}",
    log:
        "resources/logs/{file}.log",
    wildcard_constraints:
        file=one_of(SOURCE_ROWS),
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=60,
        downloads=1,
    params:
        mirror=MIRROR,
        row=lambda wildcards, resources: SOURCE_ROWS[wildcards.file],
        sha256=lambda wildcards: SOURCE_ROWS[wildcards.file]["sha256"],
    script:
        "../scripts/download_source.py"


rule download_series:
    """A GEO series matrix."""
    output:
        "resources/{series}_series_matrix.txt.gz",
    log:
        "resources/logs/{series}.log",
    wildcard_constraints:
        series=SERIES_NAME,
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
        downloads=1,
    params:
        mirror=MIRROR,
    script:
        "../scripts/download_series.py"


rule download_platform:
    """A GEO platform's table."""
    output:
        "resources/{platform}.platform",
    log:
        "resources/logs/{platform}.log",
    wildcard_constraints:
        platform=r"GPL\d+",
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=60,
        downloads=1,
    params:
        mirror=MIRROR,
        listed=LISTED,
    script:
        "../scripts/download_platform.py"


rule download_series_platform:
    """The table of the platform that a series turns out to be on."""
    input:
        series=series_matrix,
        replacements=list(LOCAL_PLATFORMS.values()),
    output:
        "resources/{series}.platform",
    log:
        "resources/logs/{series}.platform.log",
    wildcard_constraints:
        series=SERIES_NAME,
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
        downloads=1,
    params:
        mirror=MIRROR,
        listed=LISTED,
        replaced=list(LOCAL_PLATFORMS),
        content=LOCAL_CONTENT,
    script:
        "../scripts/download_series_platform.py"


rule download_series_counts:
    """NCBI's counts, if the series turns out to be from sequencing."""
    input:
        series=series_matrix,
    output:
        "resources/{series}.counts",
    log:
        "resources/logs/{series}.counts.log",
    wildcard_constraints:
        series=SERIES_NAME,
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
        downloads=1,
    params:
        mirror=MIRROR,
    script:
        "../scripts/download_series_counts.py"


rule download_supplement:
    """A supplementary file of a series."""
    output:
        "resources/{series}/{file}",
    log:
        "resources/logs/{series}/{file}.log",
    wildcard_constraints:
        series=r"GSE\d+",
        file=r"GSE[^/]+",
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
        downloads=1,
    params:
        mirror=MIRROR,
    script:
        "../scripts/download_supplement.py"
