# Each prior, from its own format to one tidy edge list.


include: "lookups/network.smk"


for name in CONFIG.priors:
    publish(
        f"{RESULTS}/priors/summaries/{name}.tsv",
        "discarded",
        "Priors",
        f"Prior {name}",
        "The edges in the prior's file, and those that were merged or left out. "
        "An edge that is listed with both signs is kept, with an unknown sign.",
    )


rule tidy_prior:
    input:
        unpack(prior_origins),
    output:
        network=prior_file("{prior}"),
        summary=f"{RESULTS}/priors/summaries/{{prior}}.tsv",
    log:
        f"{LOGS}/priors/{{prior}}.log",
    wildcard_constraints:
        prior=one_of(CONFIG.priors),
    threads: 1
    resources:
        mem_mb=memory(500, 60),
        runtime=15,
    params:
        settings=lambda wildcards: CONFIG.priors[wildcards.prior].plain(),
        content=content(prior_origins),
        code=code("tidy_prior.py"),
    script:
        "../scripts/tidy_prior.py"
