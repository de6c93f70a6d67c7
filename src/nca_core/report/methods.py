"""The methods of a run, fit for a paper, with the references and terms of what it used."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nca_core.io.catalogue import GENE_TABLES, catalogue
from nca_core.plots.findings import SIGNIFICANT
from nca_core.plots.tables import facts_of, rows_of
from nca_core.report.preparation import preparation
from nca_core.report.references import references_in
from nca_core.report.run import Run
from nca_core.report.words import listed

_REVIEW = "reviewed by Wang et al. 2015"
METHODS = {
    "anchored": "a regression of each sample on each {noun}'s targets, weighted by the prior's "
    "signs and confidence; strengths were learned, as in Network Component Analysis (Liao et al. "
    "2003), only where the prior predicted held-out genes well",
    "nca": "Network Component Analysis (Liao et al. 2003)",
    "gnca_r": "regularised Network Component Analysis (GNCA-r; Tran et al. 2005)",
    "robnca": "robust Network Component Analysis (ROBNCA; Noor et al. 2013)",
    "fastnca": "FastNCA (Chang et al. 2008)",
    "posnca": f"positive Network Component Analysis (PosNCA; {_REVIEW})",
    "nnnca": f"non-negative Network Component Analysis (nnNCA; {_REVIEW})",
    "ninca": f"non-iterative Network Component Analysis (NINCA; {_REVIEW})",
    "isnca": "iterative sub-network component analysis (ISNCA; Jayavelu et al. 2015)",
}
TESTS = {
    "replicated": "In comparisons with replicates, a {noun} had to pass two tests: that its "
    "targets, weighted by the prior, changed more than other genes, and that its activity "
    "differed by more than it varied between samples (a moderated t-test; Smyth 2004). Its "
    "p-value was the larger of the two. The false discovery rate (FDR) was controlled at "
    f"{SIGNIFICANT} within each comparison (Benjamini and Hochberg 1995), with p-values weighted "
    "by the prior's support for each {noun} (Genovese et al. 2006).",
    "unreplicated": "Comparisons without replicates were ranked by how far the targets' changes "
    "exceeded those of other genes, and were given no p-value.",
    "samples": "Within each sample, a {noun}'s targets were tested against the other genes, at a "
    f"false discovery rate of {SIGNIFICANT} (Benjamini and Hochberg 1995). This does not test "
    "differences between conditions.",
    "marker": "For markers, each cell type was compared with the mean of the other types.",
    "trait": "For a trait, the slope of a linear model took the place of the difference.",
    "survival": "Survival was tested by the slope on the martingale residuals of a null Cox model, "
    "a score test (Cox 1972).",
    "trajectory": "A trait of the cells was measured within each sample and cell type.",
    "course": "The p-values of a time course were combined by the method of Simes (Simes 1986).",
    "leads": "Leads were chosen stepwise, each adding evidence beyond those before it once shared "
    "targets were allowed for.",
    "own": "Regulators' own transcripts were tested by a moderated t-test (Smyth 2004) as separate "
    "evidence, and entered no score.",
}


@dataclass(frozen=True)
class Methods:
    paragraph: str
    references: list[str]
    sources: list[Mapping[str, str]]
    """The rows of sources.tsv behind the run."""


def methods_of(run: Run) -> Methods:
    text = [f"The analysis used nca-core {run.record['versions']['nca-core']}."]
    for name in dict.fromkeys(fit.dataset for fit in run.fits):
        is_filtered = any(fit.is_filtered for fit in run.fits if fit.dataset == name)
        steps = preparation(run.studies[name], is_filtered)
        is_alone = all(fit.dataset == name for fit in run.fits)
        text.append(steps if is_alone else f"For {name}, {steps[:1].lower()}{steps[1:]}")
    if run.fits:
        text += _analysis(run)
    links = run.record["settings"].get("links", {})
    if ranked := dict.fromkeys(each["method"] for each in links.values()):
        text.append(
            f"Candidate links were ranked by the method {listed(ranked)}, for the task of Biswas "
            "et al. 2017."
        )
    if papers := dict.fromkeys(row["paper"] for row in run.claims):
        text.append(f"The claims tested were those of {listed(papers)}.")
    paragraph, sources = " ".join(text), _sources(run)
    cited = " ".join([paragraph, *(row["citation"] for row in sources)])
    return Methods(paragraph, references_in(cited), sources)


def _analysis(run: Run) -> Iterator[str]:
    nouns = list(dict.fromkeys(facts_of(fit.tables).get("kind", "regulator") for fit in run.fits))
    noun = nouns[0] if len(nouns) == 1 else " or ".join(sorted(nouns, reverse=True))
    priors = (_prior(name, run.priors[name]) for name in dict.fromkeys(f.prior for f in run.fits))
    yield f"Each {noun}'s target genes were taken from {listed(priors)}."
    if any(_is_translated(fit.tables) for fit in run.fits):
        yield "Genes were matched to the prior by their ids, former symbols or orthologues."
    methods = dict.fromkeys(METHODS[facts_of(fit.tables)["method"]] for fit in run.fits)
    yield f"Activities were estimated by {', and by '.join(methods)}.".format(noun=noun)
    used = set()
    for answer in run.answers:
        found, ranking = answer.found, answer.found.ranking
        tested = found.comparisons["replicated"]
        by_sample = found.question == "samples" and ranking["fdr"].notna().any()
        facts = {
            "replicated": tested.any(),
            "unreplicated": not tested.all() and not by_sample,
            "samples": by_sample,
            "trajectory": len(found.tables.get("trajectories", ())),
            "course": len(found.tables.get("time_course", ())),
            "leads": True,
            "own": ranking["own_fdr"].notna().any(),
        }
        used |= {*found.comparisons["kind"], *(name for name, holds in facts.items() if holds)}
    yield from (text.format(noun=noun) for name, text in TESTS.items() if name in used)


def _is_translated(tables: Mapping[str, Any]) -> bool:
    return "translation" in tables and (tables["translation"]["outcome"] != "lost").any()


def _prior(name: str, prior: Mapping[str, Any]) -> str:
    if source := prior.get("source"):
        row = catalogue()[source]
        title = "the integrated prior" if row["parts"] else re.split("[,:]", row["content"])[0]
        return f"{title} ({row['citation']})"
    if prior.get("merge"):
        return f"a merger of {listed(prior['merge'])}"
    if prior.get("simulated"):
        return "a simulated network"
    return (
        f"the network in {Path(prior['table']).name}" if prior.get("table") else "a given network"
    )


def _sources(run: Run) -> list[Mapping[str, str]]:
    settings, inputs, rows = run.record["settings"], run.record["inputs"], catalogue().values()
    used = {prior.get("source") for prior in run.priors.values()}
    used |= {name for name, path in settings.get("sources", {}).items() if path in inputs}
    digests = {facts["sha256"] for facts in inputs.values()}
    for row in rows:
        if f"resources/{row['file']}" in inputs or row["sha256"] in digests:
            used.add(row["name"])
    for name, study in run.studies.items():
        said = [check["text"] for check in rows_of(study, "checks") if check["check"] == "gene ids"]
        translated = any(_is_translated(fit.tables) for fit in run.fits if fit.dataset == name)
        for text in said:
            if translated or "were given a symbol" in text:
                used.update(source for word in text.split() for source in GENE_TABLES.get(word, ()))
    used |= {part for row in rows if row["name"] in used for part in row["parts"].split()}
    return [row for row in rows if row["name"] in used]
