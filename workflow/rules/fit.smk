# The network against the NCA criteria, the fits, and the tests of what they found.


include: "lookups/fit.smk"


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


rule check_contrasts:
    """With several datasets, each skips the contrasts that it lacks; but one must have each."""
    input:
        [f"{RESULTS}/{dataset}/study.zip" for dataset in DESIGNED],
    output:
        touch(CONTRASTS_CHECKED),
    log:
        f"{LOGS}/contrasts.log",
    threads: 1
    resources:
        mem_mb=memory(500, 2),
        runtime=5,
    params:
        contrasts=CONFIG.contrasts,
        code=code("check_contrasts.py"),
    script:
        "../scripts/check_contrasts.py"


for rule_name, method, files, pairs in fit_rules():

    rule:
        name:
            rule_name
        input:
            unpack(fit_inputs),
        output:
            **files,
        log:
            f"{LOGS}/{{pair}}/{method}.fit.log",
        wildcard_constraints:
            pair=one_of(pairs),
        threads: 1
        resources:
            mem_mb=memory(1000, 10),
            runtime=120,
        params:
            arguments=CONFIG.methods[method].arguments(CONFIG.seed),
            contrasts=CONFIG.contrasts if "contrasts" in files else {},
            only_dataset=len(DESIGNED) == 1,
            content=content(fit_inputs),
            code=code("fit_activities.py"),
        script:
            "../scripts/fit_activities.py"
