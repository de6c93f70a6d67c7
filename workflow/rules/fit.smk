# The network against the NCA criteria, the fits, and the tests of what they found.


include: "lookups/fit.smk"


for dataset, prior, method in CONFIG.fits():
    folder, title = f"{RESULTS}/{dataset}/{prior}", fit_title(dataset, prior, method)
    publish(
        f"{folder}/{method}/summary.tsv",
        "quality",
        title,
        "Summary of the fit",
        "Its size, error and convergence, the weights that it chose, and what a reader should know.",
    )
    publish(
        f"{folder}/{method}/regulators.tsv",
        "discarded",
        title,
        "Every regulator of the prior",
        "Whether each was fitted, is identifiable and has a known sign, and if not, why.",
    )

for dataset, prior in dict.fromkeys(fit[:2] for fit in CONFIG.fits() if fit[2] in CLASSICAL):
    publish(
        f"{RESULTS}/{dataset}/{prior}/division.tsv",
        "discarded",
        f"{dataset_title(dataset)}, prior {prior}",
        "The NCA criteria",
        "On the measured targets: the criteria that each regulator breaks, its part in the "
        "automatic division, and whether classical pruning would keep it.",
    )

for dataset, prior in dict.fromkeys(fit[:2] for fit in CONFIG.fits() if fit[2] in ANCHORED):
    publish(
        f"{RESULTS}/{dataset}/{prior}/prior_validation.tsv",
        "quality",
        f"{dataset_title(dataset)}, prior {prior}",
        "The prior against shuffled priors",
        "The share of held-out expression that the fit predicts, with the prior and with its "
        "targets shuffled. A small p-value means that the prior carries information here.",
    )


rule divide_network:
    input:
        expression=classical_expression,
        network=prior_file("{prior}"),
    output:
        f"{RESULTS}/{{dataset}}/{{prior}}/division.tsv",
    log:
        f"{LOGS}/{{dataset}}/{{prior}}/division.log",
    wildcard_constraints:
        **FIT_NAMES,
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        code=code("divide_network.py"),
    script:
        "../scripts/divide_network.py"


rule fit_classical:
    input:
        expression=fitted_expression,
        network=prior_file("{prior}"),
    output:
        **fit_files(),
    log:
        f"{FIT_LOG}.fit.log",
    wildcard_constraints:
        **(FIT_NAMES | {"method": one_of(CLASSICAL)}),
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 2000 + 10 * input.size_mb,
        runtime=120,
    params:
        arguments=fit_arguments,
        code=code("fit_activities.py"),
    script:
        "../scripts/fit_activities.py"


use rule fit_classical as fit_anchored with:
    output:
        **fit_files("uncertainty"),
    wildcard_constraints:
        **(FIT_NAMES | {"method": one_of(ANCHORED)}),


rule test_contrasts:
    input:
        replicates=f"{RESULTS}/{{dataset}}/replicates.tsv",
        samples=f"{RESULTS}/{{dataset}}/samples.tsv",
        network=prior_file("{prior}"),
    output:
        f"{FIT}/contrasts.tsv",
    log:
        f"{FIT_LOG}.contrasts.log",
    wildcard_constraints:
        **FIT_NAMES,
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 2000 + 10 * input.size_mb,
        runtime=120,
    params:
        arguments=fit_arguments,
        contrasts={name: list(sides) for name, sides in CONFIG.contrasts.items()},
        only_dataset=len({fit[0] for fit in CONFIG.contrast_fits()}) == 1,
        code=code("compare_conditions.py"),
    script:
        "../scripts/compare_conditions.py"


rule validate_prior:
    input:
        expression=f"{RESULTS}/{{dataset}}/log_ratios.tsv",
        network=prior_file("{prior}"),
    output:
        f"{RESULTS}/{{dataset}}/{{prior}}/prior_validation.tsv",
    log:
        f"{LOGS}/{{dataset}}/{{prior}}/validation.log",
    wildcard_constraints:
        **FIT_NAMES,
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 2000 + 10 * input.size_mb,
        runtime=60,
    params:
        seed=CONFIG.seed,
        code=code("validate_prior.py"),
    script:
        "../scripts/validate_prior.py"
