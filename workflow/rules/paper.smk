# The ISNCA paper: its two synthetic networks, its studies on each time course, and its claims.


include: "lookups/paper.smk"


TOY_CAPTIONS = {
    "simulated_figure2.png": (
        "Figure 2: a compliant network (simulated)",
        "The paper's ISNCA, GNCA-r on the whole network and our sequential update, on noiseless "
        "instances with 4 genes, 2 regulators and 3 times. Panels have the paper's letters; its "
        "panel a only draws the network.",
    ),
    "simulated_figure3.png": (
        "Figure 3: three inner methods (simulated)",
        "The paper's ISNCA with each inner method, and our sequential update, on noiseless instances with "
        "7 genes, 4 regulators and 3 times. Panels have the paper's letters; its panel a only "
        "draws the network.",
    ),
    "simulated_accuracy.png": (
        "Linked and independent parts (simulated)",
        "How well each regulator's planted profile is recovered on figure 3's network.",
    ),
}
SYSTEM_CAPTIONS = {
    "figure4.png": (
        "Figure 4: error and convergence",
        "The paper's ISNCA with GNCA-r and ROBNCA inside, and our sequential update, on "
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

    # Without time courses there is nothing to wait for, so this job judges the claims too.
    rule fit_toy_networks:
        output:
            **{table: figure(f"{PAPER_RESULTS}/{stem}") for table, stem in TOY_TABLES.items()},
            claims=[] if PAPER_PRIORS else [PAPER_CLAIMS],
        log:
            f"{LOGS}/fit_toy_networks.log",
        threads: 1
        resources:
            mem_mb=memory(600),
            runtime=30,
        params:
            instances=PAPER.instances,
            full_rounds=PAPER.full_rounds,
            seed=CONFIG.seed,
            tables=paper_tables(),
            code=code("fit_toy_networks.py"),
        script:
            "../scripts/fit_toy_networks.py"

    rule fit_configurations:
        input:
            unpack(system_files),
        output:
            fits=f"{PAPER_SYSTEM}/chunks/fits_{{chunk}}.tsv",
        log:
            f"{LOGS}/fit_configurations/{{dataset}}/{{prior}}/{{chunk}}.log",
        threads: 1
        resources:
            mem_mb=memory(500, 4),
            runtime=60,
        params:
            conditions=paper_conditions,
            species=paper_species,
            content=content(lambda w: [system_files(w), paper_gene_sets(w)]),
            regulators=PAPER.regulators,
            seed=CONFIG.seed,
            indices=replicates_in,
            full_rounds=PAPER.full_rounds,
            studies={"fits": {}},
            code=code("fit_configurations.py"),
        script:
            "../scripts/fit_configurations.py"

    use rule fit_configurations as vary_configurations with:
        output:
            schedules=f"{PAPER_SYSTEM}/chunks/schedules_{{chunk}}.tsv",
            sharing=f"{PAPER_SYSTEM}/chunks/sharing_{{chunk}}.tsv",
        log:
            f"{LOGS}/vary_configurations/{{dataset}}/{{prior}}/{{chunk}}.log",
        params:
            studies=paper_variants(),

    rule summarise_configurations:
        input:
            unpack(system_files),
            fits=paper_chunks("fits"),
        output:
            members=f"{PAPER_SYSTEM}/configurations.tsv",
            ranges=f"{PAPER_SYSTEM}/table1.tsv",
            rates=f"{PAPER_SYSTEM}/table2.tsv",
            errors=figure(f"{PAPER_SYSTEM}/figure4"),
            controls=figure(f"{PAPER_SYSTEM}/controls"),
        log:
            f"{LOGS}/summarise_configurations/{{dataset}}/{{prior}}.log",
        threads: 1
        resources:
            mem_mb=memory(600, 4),
            runtime=60,
        params:
            conditions=paper_conditions,
            species=paper_species,
            content=content(lambda w: [system_files(w), paper_gene_sets(w)]),
            regulators=PAPER.regulators,
            seed=CONFIG.seed,
            indices=list(range(PAPER.configurations)),
            full_rounds=PAPER.full_rounds,
            studies={"fits": {}},
            code=code("summarise_configurations.py"),
        script:
            "../scripts/summarise_configurations.py"

    rule summarise_variants:
        input:
            unpack(system_files),
            rates=rules.summarise_configurations.output.rates,
            gene_sets=paper_gene_sets,
            schedules=paper_chunks("schedules"),
            sharing=paper_chunks("sharing"),
        output:
            enrichment=f"{PAPER_SYSTEM}/table4.tsv",
            schedules=figure(f"{PAPER_SYSTEM}/figure5"),
            sharing=figure(f"{PAPER_SYSTEM}/shared_regulators"),
        log:
            f"{LOGS}/summarise_variants/{{dataset}}/{{prior}}.log",
        threads: 1
        resources:
            mem_mb=memory(600, 10),
            runtime=60,
        params:
            conditions=paper_conditions,
            species=paper_species,
            content=content(lambda w: [system_files(w), paper_gene_sets(w)]),
            regulators=PAPER.regulators,
            seed=CONFIG.seed,
            indices=list(range(PAPER.configurations)),
            full_rounds=PAPER.full_rounds,
            studies=paper_variants(),
            percent_removed=PAPER.enrichment.percent_removed,
            min_size=PAPER.enrichment.min_size,
            gene_sets=content(paper_gene_sets),
            code=code("summarise_variants.py"),
        script:
            "../scripts/summarise_variants.py"

    if PAPER_PRIORS:

        rule judge_paper:
            input:
                list(paper_tables()),
                [dataset_checks(dataset) for dataset in PAPER_PRIORS],
            output:
                PAPER_CLAIMS,
            log:
                f"{LOGS}/judge_paper.log",
            threads: 1
            resources:
                mem_mb=memory(400, 4),
                runtime=10,
            params:
                tables=paper_tables(),
                code=code("judge_paper.py"),
            script:
                "../scripts/judge_paper.py"

    CLAIMS.append(PAPER_CLAIMS)
    for file, (title, caption) in TOY_CAPTIONS.items():
        publish(f"{PAPER_RESULTS}/{file}", "studies", "ISNCA paper", title, caption)
    for dataset, priors in PAPER_PRIORS.items():
        for prior in priors:
            for file, (title, caption) in SYSTEM_CAPTIONS.items():
                if prior == priors[0] or Path(file).stem not in FIRST_PRIOR.values():
                    path = f"{PAPER_RESULTS}/{dataset}/{prior}/{file}"
                    group = f"ISNCA paper: {dataset_title(dataset)} with {prior}"
                    publish(path, "studies", group, title, caption)
