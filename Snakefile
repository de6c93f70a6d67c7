# From accession to report. docs/config.md describes the settings.

from snakemake.utils import min_version

from nca_core.pipeline import freshness
from nca_core.pipeline.config_file import refusing_bad_config, require_posix

min_version("9.17")
with refusing_bad_config():
    require_posix()


include: "workflow/rules/common.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/network.smk"
include: "workflow/rules/preprocess.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/cells.smk"
include: "workflow/rules/solver_study.smk"
include: "workflow/rules/perturbations.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/links.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.write_report.output,
        FIT_FIGURES,


with refusing_bad_config():
    RUN = freshness.Run(workflow, rules.all.input, RESULTS, USER_FILES)
    RUN.plan()


onstart:
    with refusing_bad_config():
        RUN.start()


onsuccess:
    with refusing_bad_config():
        RUN.finish()
