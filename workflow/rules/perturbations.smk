# Methods scored on known perturbations, and the default method's calibration.

PERTURBATIONS = CONFIG.studies.perturbations
PERTURBATION_RESULTS = f"{RESULTS}/studies/perturbations"

if PERTURBATIONS and PERTURBATIONS.sets:
    PERTURBATION_FILES = {
        name: {
            "expression": entry.expression,
            "network": entry.network or prior_file(entry.prior),
            "perturbations": entry.perturbations,
            "other_priors": [prior_file(prior) for prior in entry.other_priors],
        }
        for name, entry in PERTURBATIONS.sets.items()
    }

    rule score_perturbations:
        input:
            unpack(lambda wildcards: PERTURBATION_FILES[wildcards.data]),
        output:
            percentiles=f"{PERTURBATION_RESULTS}/{{data}}/percentiles.tsv",
            shuffled=f"{PERTURBATION_RESULTS}/{{data}}/shuffled_genes.tsv",
        log:
            f"{LOGS}/score_perturbations/{{data}}.log",
        wildcard_constraints:
            data=one_of(PERTURBATION_FILES),
        threads: 1
        resources:
            mem_mb=lambda wildcards, input: 2000 + 20 * input.size_mb,
            runtime=120,
        params:
            methods={
                label: entry.arguments(CONFIG.seed)
                for label, entry in PERTURBATIONS.methods.items()
            },
            content=content(
                lambda wildcards: [
                    PERTURBATION_FILES[wildcards.data][role]
                    for role in ("expression", "network", "perturbations")
                ]
            ),
            other_priors=lambda wildcards: PERTURBATIONS.sets[wildcards.data].other_priors,
            samples_per_fit=PERTURBATIONS.samples_per_fit,
            decoupler=PERTURBATIONS.decoupler,
            least_targets=PERTURBATIONS.least_targets,
            seed=CONFIG.seed,
            code=code("score_perturbations.py"),
        script:
            "../scripts/score_perturbations.py"

    rule summarise_perturbations:
        input:
            expand(rules.score_perturbations.output.percentiles, data=PERTURBATION_FILES),
        output:
            figure(f"{PERTURBATION_RESULTS}/summary"),
        log:
            f"{LOGS}/summarise_perturbations.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            sets=list(PERTURBATION_FILES),
            seed=CONFIG.seed,
            code=code("summarise_perturbations.py"),
        script:
            "../scripts/summarise_perturbations.py"

    publish(
        f"{PERTURBATION_RESULTS}/summary.png",
        "studies",
        "Known perturbations",
        "Finding the perturbed regulator",
        "Its mean percentile among the regulators of its sample. Bars are 95% bootstrap intervals "
        "over regulators, paired on the right. The table beside the figure says why a method has "
        "no result.",
    )
    for name in PERTURBATION_FILES:
        publish(
            f"{PERTURBATION_RESULTS}/{name}/shuffled_genes.tsv",
            "studies",
            "Known perturbations",
            f"False positives on {name}",
            "The share of the default method's unadjusted p-values below 0.05 when gene labels are "
            "shuffled. It should be at most about 0.05.",
        )


if PERTURBATIONS and PERTURBATIONS.calibration:

    rule calibrate_default:
        input:
            network=prior_file(PERTURBATIONS.calibration.prior),
        output:
            f"{PERTURBATION_RESULTS}/simulated_calibration.tsv",
        log:
            f"{LOGS}/calibrate_default.log",
        threads: 1
        resources:
            mem_mb=4000,
            runtime=60,
        params:
            settings={
                "samples": PERTURBATIONS.calibration.samples,
                "replicates": PERTURBATIONS.calibration.replicates,
                "least_targets": PERTURBATIONS.least_targets,
                "seed": CONFIG.seed,
            },
            code=code("calibrate_default.py"),
        script:
            "../scripts/calibrate_default.py"

    publish(
        f"{PERTURBATION_RESULTS}/simulated_calibration.tsv",
        "studies",
        "Known perturbations",
        "The default method on simulated data",
        "Beside decoupler's ULM: the mean of 1 - r^2 with the planted activities, the coverage of "
        "95% intervals and, with half of the regulators inactive, the share of false positives at "
        "p < 0.05 and the power at 5% false positives.",
    )
