# Link sets: from links and features to ranked candidates, and the evaluation of the methods.


include: "lookups/links.smk"


LINK_SET = f"{RESULTS}/links/{{link_set}}"
LINK_FIGURES = {
    "known": "a tenth of the links hidden (the paper's figure 1)",
    "new_rows": "a tenth of the rows unseen (figure 2)",
    "new_columns": "a tenth of the columns unseen, each ranking the rows (figure 3)",
    "new_both": "a twentieth of the rows and of the columns unseen (figure 4)",
    "later": "training on earlier reports and a test on later ones, averaged over the cuts",
}


wildcard_constraints:
    link_set=one_of(CONFIG.links),


rule rank_links:
    """The link set, what became of every name, and the best candidates with their reasons."""
    input:
        unpack(link_files),
    output:
        f"{LINK_SET}/candidates.tsv",
        f"{LINK_SET}/candidates_by_row.tsv",
        f"{LINK_SET}/candidates_by_column.tsv",
        f"{LINK_SET}/evidence.tsv",
        f"{LINK_SET}/back_test.tsv",
        f"{LINK_SET}/matches.tsv",
        lookup=f"{LINK_SET}/lookup.json",
        data=directory(f"{LINK_SET}/data"),
    log:
        f"{LOGS}/links/{{link_set}}/rank.log",
    threads: 1
    resources:
        mem_mb=memory(1500, 12),
        runtime=60,
    params:
        settings=link_settings("method", "options", "top", "best", "keep_known"),
        sources=lambda w: CONFIG.links[w.link_set].sources(),
        seed=CONFIG.seed,
        content=content(link_files),
        code=code("rank_links.py"),
    script:
        "../scripts/rank_links.py"


rule evaluate_links:
    """Every protocol and method: means and intervals, the paper's figures, and its claims.

    It reads the link set itself, so that asking for other candidates does not repeat it.
    """
    input:
        unpack(link_files),
    output:
        [figure(f"{LINK_SET}/evaluation/{stem}") for stem in [*LINK_FIGURES, "robustness"]],
        repeats=f"{LINK_SET}/evaluation/repeats/all.tsv",
        metrics=f"{LINK_SET}/evaluation/metrics.tsv",
        cuts=f"{LINK_SET}/evaluation/cuts.tsv",
        claims=f"{LINK_SET}/evaluation/claims.tsv",
    log:
        f"{LOGS}/links/{{link_set}}/evaluate.log",
    threads: lambda w: len(chunks(CONFIG.links[w.link_set].evaluation.repeats, 5))
    resources:
        mem_mb=lambda wildcards, input, threads: threads * memory(3000, 12)(wildcards, input),
        runtime=480,
    params:
        settings=link_settings("options", "evaluation"),
        sources=lambda w: CONFIG.links[w.link_set].sources(),
        label=lambda w: CONFIG.links[w.link_set].label(w.link_set),
        figures=lambda w: f"links/{w.link_set}/evaluation",
        seed=CONFIG.seed,
        content=content(link_files),
        code=code("evaluate_links.py"),
    script:
        "../scripts/evaluate_links.py"


for name, link_set in CONFIG.links.items():
    folder, group = LINK_SET.format(link_set=name), f"Links: {link_set.label(name)}"
    OUTPUTS.append(
        Output(
            f"{folder}/candidates.tsv",
            "results",
            group,
            "What is known, and what is proposed?",
            "",
            view="links",
            more=(f"{folder}/lookup.json",),
        )
    )
    if link_set.method == "auto":
        publish(
            f"{folder}/evidence.tsv",
            "quality",
            group,
            "What the ranking rests on",
            "The weight that validation gave each kind of evidence. 'rows: mean' is popularity.",
        )
    if link_set.sources() or ".obo" in str(link_set.column_parents):
        publish(
            f"{folder}/matches.tsv",
            "discarded",
            group,
            "Matched and lost names",
            "Each name with its id and the rule that matched it, and each record that was left "
            "out. An unmatched name keeps its links. 'under' places a disease that the ontology lacks beneath a broader one.",
        )
    if link_set.evaluation:
        CLAIMS.append(f"{folder}/evaluation/claims.tsv")
        publish(
            f"{folder}/evaluation/metrics.tsv",
            "studies",
            group,
            "Ranking quality",
            "precision@k, recall@k and AUPR by protocol and method, with 95% intervals. A "
            "metric that ends in _two_links counts only entities with two or more known links.",
        )
        protocols = [
            each for each in link_set.evaluation.protocols if each != "later" or link_set.reported()
        ]
        if "later" in protocols:
            publish(
                f"{folder}/evaluation/cuts.tsv",
                "studies",
                group,
                "Predicting later reports",
                "Each method is trained on the reports before a cut. 'confirmed' counts those of "
                "its best 200 pairs that were reported later, and 'expected' is auto's estimate.",
            )
        for protocol in protocols:
            publish(
                f"{folder}/evaluation/{protocol}.png",
                "studies",
                group,
                f"Protocol: {protocol.replace('_', ' ')}",
                f"Precision (a) and recall (b) among the k best, with {LINK_FIGURES[protocol]}."
                + " Bands are 95% intervals." * (protocol != "later"),
            )
        if link_set.evaluation.corrupted and "known" in link_set.evaluation.protocols:
            publish(
                f"{folder}/evaluation/robustness.png",
                "studies",
                group,
                "Outlying rows",
                "recall@10 when some training rows are replaced by the same false links.",
            )
