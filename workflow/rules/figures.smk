# Figures of each dataset's quality and of each fit.


include: "lookups/figures.smk"


QUALITY_FIGURES = {
    "pca": (
        "Do replicates lie together?",
        "Principal components of the 2,000 most variable genes. A sample that lies with another "
        "group may be mislabelled.",
    ),
    "distributions": (
        "Are the samples alike?",
        "Each sample's log2 values before and after normalisation. A sample that stands apart "
        "before it may be of poor quality.",
    ),
    "ma": (
        "Did normalisation work?",
        "MA plots of the samples that it changed most. The orange running median should lie on "
        "zero afterwards.",
    ),
    "changed_genes": (
        "How many genes respond?",
        "Genes that meet the gene filter's fold change and test in each group.",
    ),
}
FIT_FIGURE_FILES = {
    name: figure(f"{FIT}/figures/{name}")
    for name in ("contrasts", "heatmap", "profiles", "targets", "convergence")
}


# The report draws its own charts and only links these, so it does not wait for them.
FIT_FIGURES = [file for fit in CONFIG.fits() for file in fit_figures(*fit)]

for name in WITH_DESIGN:
    for kind, (title, caption) in QUALITY_FIGURES.items():
        png = f"{RESULTS}/{name}/quality/{kind}.png"
        publish(png, "quality", dataset_title(name), title, caption)


rule plot_quality:
    input:
        **{kind: f"{DATASET}/quality/tables/{kind}.tsv" for kind in QUALITY_FIGURES},
        checks=f"{DATASET}/checks.tsv",
    output:
        **{kind: figure(f"{DATASET}/quality/{kind}") for kind in QUALITY_FIGURES},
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
        unpack(lambda w: shown_tables(w.dataset, w.prior, w.method)),
        dataset_checks=f"{DATASET}/checks.tsv",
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
        title=lambda w: fit_title(w.dataset, w.prior, w.method),
        highlight=CONFIG.highlight,
        code=code("draw_fit.py"),
    script:
        "../scripts/draw_fit.py"
