# Figures of each dataset's quality and of each fit.


include: "lookups/figures.smk"


QUALITY_FILES = {
    "components": "pca",
    "distributions": "distributions",
    "ma": "ma",
    "changes": "changed_genes",
}
QUALITY_FIGURES = {
    name: figure(f"{DATASET}/quality/{stem}") for name, stem in QUALITY_FILES.items()
}
FIT_FIGURE_FILES = {
    name: figure(f"{FIT}/figures/{name}")
    for name in ("contrasts", "heatmap", "profiles", "targets", "convergence")
}

# The report draws its own charts, so it does not wait for these.
FIT_FIGURES = [
    str(file).format(dataset=dataset, prior=prior, method=method)
    for dataset, prior, method in CONFIG.fits()
    for files in FIT_FIGURE_FILES.values()
    for file in files
]
FIT_FIGURES += [
    str(file).format(dataset=dataset)
    for dataset in WITH_DESIGN
    for files in QUALITY_FIGURES.values()
    for file in files
]


rule plot_quality:
    input:
        **{name: f"{DATASET}/quality/tables/{stem}.tsv" for name, stem in QUALITY_FILES.items()},
        checks=f"{DATASET}/checks.tsv",
    output:
        **QUALITY_FIGURES,
    log:
        f"{LOGS}/{{dataset}}/plot_quality.log",
    wildcard_constraints:
        dataset=one_of(WITH_DESIGN),
    threads: 1
    resources:
        mem_mb=memory(400, 10),
        runtime=10,
    params:
        code=code("plot_quality.py"),
    script:
        "../scripts/plot_quality.py"


rule draw_fit:
    input:
        unpack(tables_of_fit),
        study=lambda wildcards: list(study_tables(wildcards.dataset).values()),
    output:
        **FIT_FIGURE_FILES,
    log:
        f"{FIT_LOG}.figures.log",
    wildcard_constraints:
        **FIT_NAMES,
    threads: 1
    resources:
        mem_mb=memory(500, 4),
        runtime=10,
    params:
        tables=tables_of_fit,
        study=lambda wildcards: study_tables(wildcards.dataset),
        title=lambda w: fit_title(w.dataset, w.prior, w.method),
        highlight=CONFIG.highlight,
        code=code("draw_fit.py"),
    script:
        "../scripts/draw_fit.py"
