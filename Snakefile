"""From accession to report. config/README.md describes the settings."""

from snakemake.utils import min_version

min_version("9.10")


include: "workflow/rules/common.smk"


rule all:
    default_target: True
    input:
        [output.path for output in OUTPUTS],
