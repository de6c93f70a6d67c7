"""The methods paragraph: what this run did, with the citations and terms of what it used."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nca_core.report.sentences import listed

_REVIEW = "as reviewed in PMC4996402"
METHODS = {
    "anchored": "Network Component Analysis (Liao et al. 2003) with each edge's strength held near "
    "the prior's sign, as closely as the data asks",
    "nca": "Network Component Analysis (Liao et al. 2003)",
    "gnca_r": "regularised Network Component Analysis (GNCA-r; Tran et al. 2005)",
    "robnca": "robust Network Component Analysis (ROBNCA; Noor et al. 2013)",
    "fastnca": "FastNCA (Chang et al. 2008)",
    "posnca": f"positive Network Component Analysis (PosNCA, {_REVIEW})",
    "nnnca": f"non-negative Network Component Analysis (nnNCA, {_REVIEW})",
    "ninca": f"non-iterative Network Component Analysis (NINCA, {_REVIEW})",
    "isnca": "iterative sub-network component analysis (ISNCA; Jayavelu et al. 2015)",
}
TEST = (
    "Where there were replicates, a regulator was called only if its targets moved more than other "
    "genes (a regression of the genes' moderated t-values on the prior's weights) and its activity "
    "differed by more than it varied between replicates (a moderated t-test within the compared "
    "groups). Its p-value is the larger of the two. The false discovery rate (FDR) is that of "
    "Benjamini and Hochberg within each comparison, weighted by the prior's support for each "
    "regulator."
)


def used_sources(
    record: Mapping[str, Any], catalogue: Iterable[Mapping[str, str]]
) -> list[Mapping[str, str]]:
    """The rows of sources.tsv that the config names, or whose files the run read."""
    settings = record["settings"]
    named = {prior["source"] for prior in settings["priors"].values()}
    named |= {name for name, path in settings["sources"].items() if path in record["inputs"]}
    files = {Path(path).name for path in record["inputs"]}
    return [row for row in catalogue if row["name"] in named or row["file"] in files]


def methods_paragraph(
    record: Mapping[str, Any],
    sources: Iterable[Mapping[str, str]],
    steps: Mapping[str, list[dict[str, str]]],
    is_tested: bool,
) -> str:
    """`steps` has the rows of each fitted dataset's steps.tsv."""
    settings, cited = record["settings"], {row["name"]: row for row in sources}
    text = [f"The analysis used nca-core {record['versions']['nca-core']}."]
    for name, rows in steps.items():
        done = "; ".join(f"{row['step']}: {row['detail']}" for row in rows)
        text.append(
            f"The dataset {name} was prepared in these steps. {done[:1].upper()}{done[1:]}."
        )
    if steps:
        priors = [
            f"{cited[prior['source']]['content']} ({cited[prior['source']]['citation']})"
            if prior["source"] in cited
            else Path(prior.get("table") or "a simulated network").name
            for prior in settings["priors"].values()
        ]
        methods = dict.fromkeys(METHODS[entry["method"]] for entry in settings["methods"].values())
        text.append(f"Regulators' targets were taken from {listed(priors)}.")
        text.append(f"Activities were estimated by {', and by '.join(methods)}.")
    if is_tested:
        text.append(TEST)
    if ranked := dict.fromkeys(links["method"] for links in settings["links"].values()):
        text.append(
            f"Candidate links were ranked by the method {listed(list(ranked))}, for the task of "
            "Biswas et al. 2017."
        )
    return " ".join(text)
