# The report, the papers' claims and the provenance. Include this after every other stage.

from dataclasses import astuple

from nca_core.pipeline.freshness import job_logs, origins
from nca_core.report.outputs import FitFiles

FITS = [
    FitFiles(
        fit[0], fit_title(*fit), "/".join([RESULTS, *fit]), shown_tables(*fit), fit_figures(*fit)
    )
    for fit in CONFIG.fits()
]
PUBLISHED = [output.path for output in OUTPUTS]
PUBLISHED += [path for fit in FITS for path in fit.tables.values()]
PUBLISHED += [f"{RESULTS}/{name}/checks.tsv" for name in CONFIG.datasets]

if CLAIMS:
    publish(
        f"{RESULTS}/claims.tsv",
        "claims",
        "The papers",
        "Claims and verdicts",
        "Each verdict is computed from our value by the criterion beside it. A claim whose study "
        "or data is not in the config is marked as not run.",
    )


rule write_report:
    input:
        PUBLISHED,
        claims=CLAIMS,
        origins=lambda wildcards: origins(PUBLISHED + CLAIMS, workflow.rules, RESULTS),
    output:
        report=f"{RESULTS}/report.html",
        summary=f"{RESULTS}/summary.txt",
        claims=f"{RESULTS}/claims.tsv",
        provenance=f"{RESULTS}/provenance.json",
    log:
        f"{LOGS}/write_report.log",
    threads: 1
    resources:
        mem_mb=memory(500, 4),
        runtime=20,
    params:
        fits=[astuple(fit) for fit in FITS],
        outputs=[astuple(output) for output in OUTPUTS],
        logs=lambda wildcards: job_logs(PUBLISHED + CLAIMS, workflow.rules),
        catalogue=list(CATALOGUE.values()),
        # The mirror is only where downloads came from. Their checksums say what they are.
        settings=CONFIG.model_dump(mode="json", exclude={"mirror"}),
        code=code("write_report.py"),
    script:
        "../scripts/write_report.py"
