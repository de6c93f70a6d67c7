"""The methods paragraph: what this run did, with the citations and terms of what it used."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from nca_core.io.catalogue import GENE_TABLES
from nca_core.report.sentences import listed
from nca_core.report.verdicts import Rows

_REVIEW = "as reviewed in PMC4996402"
METHODS = {
    "anchored": "a regression of each sample on each regulator's targets, weighted by the prior's "
    "signs and confidence (strengths are learned, as in Network Component Analysis, Liao et al. "
    "2003, only where the prior predicts held-out genes well)",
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
    "genes (their changes, weighted by the prior, against shuffled genes) and its activity "
    "differed by more than it varied between replicates (a moderated t-test within the compared "
    "groups). Its p-value is the larger of the two. The false discovery rate (FDR) is that of "
    "Benjamini and Hochberg within each comparison, weighted by the prior's support for each "
    "regulator."
)
STEPS = {
    "scale": "Values were read as {detail}.",
    "dye swaps": "Dye swaps were corrected ({detail}).",
    "bad sample": "{detail}",
    "low expression": "Genes were {detail}, which left {rows}.",
    "library size": "Counts were scaled by the median of ratios (Anders and Huber 2010).",
    "loess": "Arrays were normalised by cyclic loess (Ballman et al. 2004).",
    "quantile": "Samples were quantile-normalised (Bolstad et al. 2003).",
    "log ratios": "Log2 ratios were taken for {rows} genes ({detail}).",
}
"""The steps of steps.tsv that a paper would mention."""


def used_sources(
    record: Mapping[str, Any], catalogue: Iterable[Mapping[str, str]], checks: Iterable[str]
) -> list[Mapping[str, str]]:
    """The rows of sources.tsv behind a run. `checks` are the names of its datasets' checks."""
    settings, inputs, rows = record["settings"], record["inputs"], list(catalogue)
    used = {prior["source"] for prior in settings["priors"].values()}
    used |= {name for name, path in settings["sources"].items() if path in inputs}
    digests = {facts["sha256"] for facts in inputs.values()}
    for row in rows:
        if f"resources/{row['file']}" in inputs or row["sha256"] in digests:
            used.add(row["name"])
    for check in checks:
        used.update(GENE_TABLES.get(check.removesuffix(" gene ids"), ()))
    used |= {part for row in rows if row["name"] in used for part in row["parts"].split()}
    return [row for row in rows if row["name"] in used]


def preparation(name: str, steps: Rows, checks: Rows) -> str:
    """How a dataset was prepared, from the rows of its steps.tsv and checks.tsv."""
    text = [f"The dataset {name} had {row['detail']}." for row in steps if row["step"] == "read"]
    text += [
        STEPS[row["step"]].format(detail=row["detail"], rows=f"{int(row['rows']):,}")
        for row in steps
        if row["step"] in STEPS and not row["detail"].startswith("skipped")
    ]
    return " ".join(text + [c["text"] for c in checks if c["check"] in ("blocks", "simulated")])


def methods_paragraph(
    record: Mapping[str, Any],
    sources: Iterable[Mapping[str, str]],
    prepared: list[str],
    is_tested: bool,
) -> str:
    """`prepared` has the `preparation` of each fitted dataset."""
    settings, cited = record["settings"], {row["name"]: row for row in sources}
    text = [f"The analysis used nca-core {record['versions']['nca-core']}."]
    text += prepared
    if prepared:
        priors = [_prior(name, prior, cited) for name, prior in settings["priors"].items()]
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


def _prior(name: str, prior: Mapping[str, Any], cited: Mapping[str, Mapping[str, str]]) -> str:
    if source := prior["source"]:
        return f"the prior {source} ({cited[source]['citation']})"
    if prior["merge"]:
        return f"{name}, a merger of {listed(list(prior['merge']))}"
    return Path(prior["table"]).name if prior["table"] else "a simulated network"
