# The ISNCA paper: its two synthetic networks, its studies on each time course, and its claims.


include: "lookups/paper.smk"


TOY_CAPTIONS = {
    "simulated_figure2.png": (
        "Figure 2: a compliant network (simulated)",
        "The paper's ISNCA, GNCA-r on the whole network and our default ISNCA, on noiseless "
        "instances with 4 genes, 2 regulators and 3 times.",
    ),
    "simulated_figure3.png": (
        "Figure 3: three inner methods (simulated)",
        "The paper's ISNCA with each inner method, and our default, on noiseless instances with "
        "7 genes, 4 regulators and 3 times.",
    ),
    "simulated_accuracy.png": (
        "Linked and independent parts (simulated)",
        "How well each regulator's planted profile is recovered on figure 3's network.",
    ),
}
SYSTEM_CAPTIONS = {
    "figure4.png": (
        "Figure 4: error and convergence",
        "The paper's ISNCA with GNCA-r and ROBNCA inside, and our default from one start, on "
        "random configurations of the network's two largest compliant parts.",
    ),
    "controls.png": (
        "Independent parts and shuffled genes",
        "The error of each fit, beside that of its parts fitted independently and that of the "
        "same fit with the genes shuffled. Only the gap to the shuffled fit is owed to the prior.",
    ),
    "figure5.png": (
        "Figure 5: the attenuation delta",
        "Mean error by round for each schedule of delta, with ROBNCA inside.",
    ),
    "shared_regulators.png": (
        "Consistency of shared regulators",
        "Some regulators are fitted in both parts. Each point is one configuration's mean "
        "agreement between their two profiles; above the diagonal, linking raised it.",
    ),
    "table1.tsv": (
        "Table 1: network sizes",
        "Ranges over the configurations, as ISNCA fits them and after classical NCA's pruning.",
    ),
    "table2.tsv": (
        "Tables 2 and 3: pruned regulators",
        "How often pruning removes each regulator from the configurations that hold it. ISNCA "
        "keeps them all, which does not make them identifiable.",
    ),
    "table4.tsv": (
        "Table 4: enrichment of their targets",
        "Hypergeometric tests of the targets of often-pruned regulators, against the measured "
        "genes. The last column repeats them against the network's own genes, which is stricter.",
    ),
}

if PAPER:

    rule fit_toy_networks:
        output:
            **{table: figure(f"{PAPER_RESULTS}/{stem}") for table, stem in TOY_TABLES.items()},
        log:
            f"{LOGS}/fit_toy_networks.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=30,
        params:
            instances=PAPER.instances,
            full_rounds=PAPER.full_rounds,
            seed=CONFIG.seed,
            code=code("fit_toy_networks.py"),
        script:
            "../scripts/fit_toy_networks.py"

    rule prune_configurations:
        input:
            unpack(system_files),
        output:
            members=f"{PAPER_SYSTEM}/configurations.tsv",
            ranges=f"{PAPER_SYSTEM}/table1.tsv",
            rates=f"{PAPER_SYSTEM}/table2.tsv",
        log:
            f"{LOGS}/prune_configurations/{{dataset}}/{{prior}}.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            conditions=paper_conditions,
            regulators=PAPER.regulators,
            seed=CONFIG.seed,
            configurations=PAPER.configurations,
            code=code("prune_configurations.py"),
        script:
            "../scripts/prune_configurations.py"

    rule enrich_targets:
        input:
            unpack(system_files),
            rates=rules.prune_configurations.output.rates,
            gene_sets=PAPER.enrichment.gene_sets or source_file("go_bp"),
        output:
            f"{PAPER_SYSTEM}/table4.tsv",
        log:
            f"{LOGS}/enrich_targets/{{dataset}}/{{prior}}.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            conditions=paper_conditions,
            percent_removed=PAPER.enrichment.percent_removed,
            min_size=PAPER.enrichment.min_size,
            code=code("enrich_targets.py"),
        script:
            "../scripts/enrich_targets.py"

    rule fit_configurations:
        input:
            unpack(system_files),
        output:
            f"{PAPER_SYSTEM}/chunks/{{study}}_{{chunk}}.tsv",
        log:
            f"{LOGS}/fit_configurations/{{dataset}}/{{prior}}/{{study}}_{{chunk}}.log",
        wildcard_constraints:
            study="fits|schedules|sharing",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=60,
        params:
            conditions=paper_conditions,
            regulators=PAPER.regulators,
            seed=CONFIG.seed,
            indices=replicates_in,
            full_rounds=PAPER.full_rounds,
            settings=lambda wildcards: PAPER.settings_of(wildcards.study),
            code=code("fit_configurations.py"),
        script:
            "../scripts/fit_configurations.py"

    rule plot_paper_fits:
        input:
            paper_chunks("fits"),
        output:
            errors=figure(f"{PAPER_SYSTEM}/figure4"),
            controls=figure(f"{PAPER_SYSTEM}/controls"),
        log:
            f"{LOGS}/plot_paper_fits/{{dataset}}/{{prior}}.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            title=lambda wildcards: dataset_title(wildcards.dataset),
            code=code("plot_paper_fits.py"),
        script:
            "../scripts/plot_paper_fits.py"

    rule plot_paper_variants:
        input:
            schedules=paper_chunks("schedules"),
            sharing=paper_chunks("sharing"),
        output:
            schedules=figure(f"{PAPER_SYSTEM}/figure5"),
            sharing=figure(f"{PAPER_SYSTEM}/shared_regulators"),
        log:
            f"{LOGS}/plot_paper_variants/{{dataset}}/{{prior}}.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            title=lambda wildcards: dataset_title(wildcards.dataset),
            code=code("plot_paper_variants.py"),
        script:
            "../scripts/plot_paper_variants.py"

    rule judge_paper:
        input:
            list(paper_evidence()),
        output:
            f"{PAPER_RESULTS}/claims.tsv",
        log:
            f"{LOGS}/judge_paper.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=10,
        params:
            origins=list(paper_evidence().values()),
            code=code("judge_paper.py"),
        script:
            "../scripts/judge_paper.py"

    CLAIMS.append(f"{PAPER_RESULTS}/claims.tsv")
    for file, (title, caption) in TOY_CAPTIONS.items():
        publish(f"{PAPER_RESULTS}/{file}", "studies", "ISNCA paper", title, caption)
    for dataset, priors in PAPER_PRIORS.items():
        for prior in priors:
            for file, (title, caption) in SYSTEM_CAPTIONS.items():
                if prior == priors[0] or Path(file).stem not in FIRST_PRIOR.values():
                    path = f"{PAPER_RESULTS}/{dataset}/{prior}/{file}"
                    group = f"ISNCA paper: {dataset_title(dataset)} with {prior}"
                    publish(path, "studies", group, title, caption)
