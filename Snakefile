# From accession to report. docs/config.md describes the settings.

from snakemake.utils import min_version

from nca_core.pipeline import freshness

min_version("9.11.2")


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


freshness.renew_unrecorded(RESULTS)


rule all:
    default_target: True
    input:
        rules.write_report.output,
        FIT_FIGURES,


onstart:
    with refusing_bad_config():
        freshness.lock(RESULTS)
    freshness.set_aside(workflow, rules.all.input, RESULTS, keep=USER_FILES)


onsuccess:
    with refusing_bad_config():
        freshness.require_unchanged(USER_FILES, RESULTS)
    freshness.drop_replaced(RESULTS)
