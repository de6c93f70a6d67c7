# Where the priors come from, and where the other stages find them.


def prior_file(prior):
    """A prior as source, target and weight."""
    return f"{RESULTS}/priors/{prior}.tsv"


def prior_origin(wildcards):
    """The file that a prior is read from."""
    prior = CONFIG.priors[wildcards.prior]
    if prior.simulated:
        return f"{RESULTS}/{prior.simulated}/simulated/network.tsv"
    return prior.table or source_file(prior.source)
