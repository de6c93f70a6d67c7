# Link sets: from links and features to ranked candidates, and the evaluation of the methods.

LINK_SET = f"{RESULTS}/links/{{link_set}}"
LINK_FIGURES = {
    "known": "a tenth of the links hidden (the paper's figure 1)",
    "new_rows": "a tenth of the rows unseen (figure 2)",
    "new_columns": "a tenth of the columns unseen, each ranking the rows (figure 3)",
    "new_both": "a twentieth of the rows and of the columns unseen (figure 4)",
}


wildcard_constraints:
    link_set=one_of(CONFIG.links),


rule prepare_links:
    """The link table and the feature blocks, and what became of every name."""
    input:
        sources=lambda w: [source_file(name) for name in CONFIG.links[w.link_set].sources()],
        own=lambda w: CONFIG.links[w.link_set].files(),
    output:
        data=directory(f"{LINK_SET}/data"),
        matches=f"{LINK_SET}/matches.tsv",
    log:
        f"{LOGS}/links/{{link_set}}/prepare.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        settings=lambda w: CONFIG.links[w.link_set].inputs(),
        sources=lambda w: CONFIG.links[w.link_set].sources(),
        seed=CONFIG.seed,
        code=code("prepare_links.py"),
    script:
        "../scripts/prepare_links.py"


rule rank_links:
    """The top candidates of every row and every column, from all the links."""
    input:
        data=f"{LINK_SET}/data",
    output:
        f"{LINK_SET}/candidates_by_row.tsv",
        f"{LINK_SET}/candidates_by_column.tsv",
        f"{LINK_SET}/evidence.tsv",
    log:
        f"{LOGS}/links/{{link_set}}/rank.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        method=lambda w: CONFIG.links[w.link_set].method,
        options=lambda w: CONFIG.links[w.link_set].options.get(CONFIG.links[w.link_set].method, {}),
        top=lambda w: CONFIG.links[w.link_set].top,
        keep_known=lambda w: CONFIG.links[w.link_set].keep_known,
        seed=CONFIG.seed,
        code=code("rank_links.py"),
    script:
        "../scripts/rank_links.py"


rule evaluate_links:
    """A batch of repeats, each with every protocol and method."""
    input:
        data=f"{LINK_SET}/data",
    output:
        f"{LINK_SET}/evaluation/repeats/{{chunk}}.tsv",
    log:
        f"{LOGS}/links/{{link_set}}/evaluate_{{chunk}}.log",
    threads: 1
    resources:
        mem_mb=8000,
        runtime=240,
    params:
        evaluation=lambda w: CONFIG.links[w.link_set].evaluation.model_dump(exclude={"repeats"}),
        options=lambda w: CONFIG.links[w.link_set].options,
        repeats=replicates_in,
        seed=CONFIG.seed,
        code=code("evaluate_links.py"),
    script:
        "../scripts/evaluate_links.py"


rule summarise_links:
    """Means and intervals, the paper's figures, and its claims."""
    input:
        lambda w: expand(
            f"{LINK_SET}/evaluation/repeats/{{chunk}}.tsv",
            link_set=w.link_set,
            chunk=chunks(CONFIG.links[w.link_set].evaluation.repeats, 5),
        ),
    output:
        [figure(f"{LINK_SET}/evaluation/{stem}") for stem in [*LINK_FIGURES, "robustness"]],
        metrics=f"{LINK_SET}/evaluation/metrics.tsv",
        claims=f"{LINK_SET}/evaluation/claims.tsv",
    log:
        f"{LOGS}/links/{{link_set}}/summarise.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        label=lambda w: CONFIG.links[w.link_set].label(w.link_set),
        code=code("summarise_links.py"),
    script:
        "../scripts/summarise_links.py"


for name, link_set in CONFIG.links.items():
    folder, group = LINK_SET.format(link_set=name), f"Links: {link_set.label(name)}"
    for axis in ("row", "column"):
        publish(
            f"{folder}/candidates_by_{axis}.tsv",
            "results",
            group,
            f"Candidates for each {axis}",
            f"The {link_set.top} best-scored links of each {axis}, by {link_set.method}. Known "
            f"links are {'marked' if link_set.keep_known else 'left out'}. Scores only rank.",
        )
    if link_set.method == "auto":
        publish(
            f"{folder}/evidence.tsv",
            "quality",
            group,
            "What the ranking rests on",
            "The weight that validation gave each kind of evidence. 'rows: mean' is popularity.",
        )
    if link_set.sources():
        publish(
            f"{folder}/matches.tsv",
            "discarded",
            group,
            "Matched and lost names",
            "Each name with its id and the rule that matched it, and each record that was left "
            "out. An unmatched name keeps its links and has no features.",
        )
    if link_set.evaluation:
        CLAIMS.append(f"{folder}/evaluation/claims.tsv")
        publish(
            f"{folder}/evaluation/metrics.tsv",
            "studies",
            group,
            "Ranking quality",
            "precision@k, recall@k and AUPR by protocol and method, with 95% intervals.",
        )
        for protocol in link_set.evaluation.protocols:
            publish(
                f"{folder}/evaluation/{protocol}.png",
                "studies",
                group,
                f"Protocol: {protocol.replace('_', ' ')}",
                f"Precision and recall with {LINK_FIGURES[protocol]}. Bands are 95% intervals.",
            )
        if link_set.evaluation.corrupted and "known" in link_set.evaluation.protocols:
            publish(
                f"{folder}/evaluation/robustness.png",
                "studies",
                group,
                "Outlying rows",
                "recall@10 when some training rows are replaced by the same false links.",
            )
