# Lets plain `snakemake` run the installed nca-core here. `nca run` does not read this file.

from nca_core.io.catalogue import BUNDLE


include: BUNDLE / "Snakefile"


rule results:
    default_target: True
    input:
        rules.all.input,
