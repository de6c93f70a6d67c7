# The report, the papers' claims and the provenance. Include this after every other stage.

from dataclasses import astuple

from nca_core.pipeline.freshness import job_logs, origins

SHOWN_STUDIES = {name: study_tables(name) for name in CONFIG.datasets}
SHOWN_FITS = [
    (fit, fit_results(*fit) | {"prior": prior_file(fit[1])}, CONFIG.is_filtered(fit[0], fit[2]))
    for fit in CONFIG.fits()
]
PUBLISHED = [path for output in OUTPUTS for path in (output.path, *output.more)]
PUBLISHED += [path for tables in SHOWN_STUDIES.values() for path in tables.values()]
PUBLISHED += [path for _, tables, _ in SHOWN_FITS for path in tables.values()]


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
        studies=SHOWN_STUDIES,
        fits=SHOWN_FITS,
        outputs=[astuple(output) for output in OUTPUTS],
        logs=lambda wildcards: job_logs(PUBLISHED + CLAIMS, workflow.rules),
        # The mirror is only where downloads came from. Their checksums say what they are.
        settings=CONFIG.model_dump(mode="json", exclude={"mirror"}),
        code=code("write_report.py"),
    script:
        "../scripts/write_report.py"
