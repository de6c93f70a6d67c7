# Figures of each fit.

for dataset, prior, method in CONFIG.fits():
    folder = f"{RESULTS}/{dataset}/{prior}/{method}"
    title = fit_title(dataset, prior, method)
    publish(
        f"{folder}/figures/heatmap.png",
        "results",
        title,
        "Activities",
        "The regulators with the largest scores, those with 5 or more targets first, in the order "
        "of their peaks.",
    )
    publish(
        f"{folder}/figures/profiles.png",
        "results",
        title,
        "The leading regulators",
        "Their activity in each sample. Intervals, where the method has them, reflect only the "
        "scatter between genes.",
    )
    if (dataset, prior, method) in CONFIG.contrast_fits():
        publish(
            f"{folder}/figures/contrasts.png",
            "results",
            title,
            "Contrasts",
            "Each contrast's leading regulators, those with 5 or more targets first, at the time "
            "of their strongest evidence, by a moderated t-test on the replicates' activities.",
        )
    publish(
        f"{folder}/figures/targets.png",
        "results",
        title,
        "The first regulator's targets",
        "The targets that weigh most in the sample where its score is largest.",
    )
    publish(
        f"{folder}/figures/convergence.png",
        "quality",
        title,
        "Convergence",
        "The method's objective after each iteration.",
    )


rule draw_fit:
    input:
        unpack(optional_fit_tables),
        **fit_files(),
        expression=fitted_expression,
        columns=f"{RESULTS}/{{dataset}}/columns.tsv",
    output:
        **{
            name: figure(f"{FIT}/figures/{name}")
            for name in ("heatmap", "profiles", "targets", "convergence")
        },
    log:
        f"{FIT_LOG}.figures.log",
    wildcard_constraints:
        **FIT_NAMES,
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 1000 + 5 * input.size_mb,
        runtime=10,
    params:
        title=lambda w: fit_title(w.dataset, w.prior, w.method),
        highlight=CONFIG.highlight,
        code=code("draw_fit.py"),
    script:
        "../scripts/draw_fit.py"


rule draw_contrasts:
    input:
        contrasts=rules.test_contrasts.output[0],
        regulators=fit_files()["regulators"],
    output:
        figure(f"{FIT}/figures/contrasts"),
    log:
        f"{FIT_LOG}.contrast_figure.log",
    wildcard_constraints:
        **FIT_NAMES,
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        title=lambda w: fit_title(w.dataset, w.prior, w.method),
        code=code("draw_contrasts.py"),
    script:
        "../scripts/draw_contrasts.py"
