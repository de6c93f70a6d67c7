# From each dataset's values to log2 ratios and the genes that respond.


include: "lookups/preprocess.smk"


DATASET = f"{RESULTS}/{{dataset}}"
WITH_DESIGN = [name for name, dataset in CONFIG.datasets.items() if dataset.has_design]
READY_RATIOS = [name for name in CONFIG.datasets if name not in WITH_DESIGN]
SIMULATED = [name for name, dataset in CONFIG.datasets.items() if dataset.simulated]


rule simulate_series:
    output:
        series=f"{DATASET}/simulated/series_matrix.txt.gz",
        platform=f"{DATASET}/simulated/platform.annot.gz",
        network=f"{DATASET}/simulated/network.tsv",
        activities=f"{DATASET}/simulated/activities.tsv",
    log:
        f"{LOGS}/{{dataset}}/simulate_series.log",
    wildcard_constraints:
        dataset=one_of(SIMULATED),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        settings=lambda wildcards: dataset_of(wildcards).simulate.plain(),
        seed=CONFIG.seed,
        code=code("simulate_series.py"),
    script:
        "../scripts/simulate_series.py"


RATIO_TABLES = {
    name: f"{DATASET}/{name}.tsv"
    for name in ("log_ratios", "columns", "filtered", "steps", "checks")
} | {"study": f"{DATASET}/study.zip"}


rule prepare_dataset:
    input:
        unpack(dataset_files),
    output:
        **RATIO_TABLES,
        replicates=f"{DATASET}/replicates.tsv",
        samples=f"{DATASET}/samples.tsv",
        passes=f"{DATASET}/passes.tsv",
        p_values=f"{DATASET}/p_values.tsv",
        distributions=f"{DATASET}/quality/tables/distributions.tsv",
        ma=f"{DATASET}/quality/tables/ma.tsv",
        components=f"{DATASET}/quality/tables/pca.tsv",
        changes=f"{DATASET}/quality/tables/changed_genes.tsv",
    log:
        f"{LOGS}/{{dataset}}/prepare_dataset.log",
    wildcard_constraints:
        dataset=one_of(name for name in WITH_DESIGN if not CONFIG.datasets[name].cells),
    threads: 1
    resources:
        mem_mb=memory(600, 14),
        runtime=30,
    params:
        settings=lambda wildcards: dataset_of(wildcards).plain(),
        folder=lambda wildcards, output: str(Path(output.columns).parent),
        content=content(dataset_files),
        code=code("prepare_dataset.py"),
    script:
        "../scripts/prepare_dataset.py"


use rule prepare_dataset as prepare_ratios with:
    output:
        **RATIO_TABLES,
    wildcard_constraints:
        dataset=one_of(name for name in READY_RATIOS if not CONFIG.datasets[name].cells),


rule score_recovery:
    input:
        planted=rules.simulate_series.output.activities,
        fitted=fitted_activities,
    output:
        f"{DATASET}/simulated/recovery.tsv",
    log:
        f"{LOGS}/{{dataset}}/score_recovery.log",
    wildcard_constraints:
        dataset=one_of(SIMULATED),
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        fits=lambda wildcards: fits_of(wildcards.dataset),
        code=code("score_recovery.py"),
    script:
        "../scripts/score_recovery.py"


for name in filter(fits_of, SIMULATED):
    publish(
        f"{RESULTS}/{name}/simulated/recovery.tsv",
        "results",
        dataset_title(name),
        "Recovery of the planted activities",
        "For each fit, the correlations between the simulated regulators' planted and fitted "
        "activities. A flipped sign gives a negative correlation.",
    )
