# Single cells: their sums take the place of a dataset's samples, and each fit then scores the cells.


include: "lookups/cells.smk"


CELL_DATASETS = [name for name, dataset in CONFIG.datasets.items() if dataset.cells]
CELL_FITS = [fit for fit in CONFIG.fits() if fit[0] in CELL_DATASETS]
CELL_FIT_NAMES = FIT_NAMES | {"dataset": one_of(CELL_DATASETS)}
CELL_TABLES = {name: f"{DATASET}/cells/{name}.tsv" for name in ("sums", "levels", "average")}


use rule prepare_dataset as prepare_cells with:
    output:
        **dict(rules.prepare_dataset.output.items()),
        **CELL_TABLES,
    wildcard_constraints:
        dataset=one_of(name for name in CELL_DATASETS if name in WITH_DESIGN),
    resources:
        mem_mb=cells_memory,
        runtime=120,


use rule prepare_dataset as prepare_cell_types with:
    output:
        **RATIO_TABLES,
        **CELL_TABLES,
    wildcard_constraints:
        dataset=one_of(name for name in CELL_DATASETS if name not in WITH_DESIGN),
    resources:
        mem_mb=cells_memory,
        runtime=120,


rule score_part_of_cells:
    """With `cells: {jobs: N}`, one of N shares of the cells."""
    input:
        unpack(scoring_files),
    output:
        part=temp(f"{FIT}/parts/{{part}}-of-{{parts}}.f32"),
    log:
        f"{FIT_LOG}.cells.{{part}}-of-{{parts}}.log",
    wildcard_constraints:
        **CELL_FIT_NAMES,
        part=r"\d+",
        parts=r"\d+",
    threads: 1
    resources:
        mem_mb=cells_memory,
        runtime=120,
    params:
        settings=dataset_settings,
        content=content(value_files),
        code=code("score_part_of_cells.py"),
    script:
        "../scripts/score_part_of_cells.py"


rule score_cells:
    input:
        unpack(scoring_files),
        regulators=f"{FIT}/regulators.tsv",
        parts=parts_of_cells,
    output:
        f"{FIT}/activities.h5ad",
    log:
        f"{FIT_LOG}.cells.log",
    wildcard_constraints:
        **CELL_FIT_NAMES,
    threads: 1
    resources:
        mem_mb=cells_memory,
        runtime=120,
    params:
        settings=dataset_settings,
        content=content(value_files),
        code=code("score_cells.py"),
    script:
        "../scripts/score_cells.py"


rule draw_cells:
    input:
        unpack(tables_of_fit),
        cell_activities=rules.score_cells.output[0],
        dataset_checks=f"{DATASET}/checks.tsv",
    output:
        markers=figure(f"{FIT}/figures/markers"),
        cells=figure(f"{FIT}/figures/cells"),
    log:
        f"{FIT_LOG}.cell_figures.log",
    wildcard_constraints:
        **CELL_FIT_NAMES,
    threads: 1
    resources:
        mem_mb=1500,
        runtime=10,
    params:
        settings=dataset_settings,
        tables=tables_of_fit,
        title=lambda w: fit_title(w.dataset, w.prior, w.method),
        highlight=CONFIG.highlight,
        code=code("draw_cells.py"),
    script:
        "../scripts/draw_cells.py"


for dataset, prior, method in CELL_FITS:
    folder, title = f"{RESULTS}/{dataset}/{prior}/{method}", fit_title(dataset, prior, method)
    publish(
        f"{folder}/figures/cells.png",
        "results",
        title,
        "The leading regulators in single cells",
        "One cell's activity is noisy, and cells are not replicates: look here, and test in the "
        "tables. activities.h5ad has every regulator in every cell.",
    )
