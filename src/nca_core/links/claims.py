"""The claims of the SRIMC paper, judged on one link set's evaluation."""

from dataclasses import replace

import pandas as pd

from nca_core.claims import Claim, claims_table

PAPER = "SRIMC (Biswas et al. 2017)"
CAVEAT = (
    "The paper's own matrices of links and features are not available, and were not used. Each "
    "verdict is on other data, so it shows whether an ordering carries over, not whether the "
    "paper's numbers are right."
)
# The letter of each metric's panel in a protocol's figure.
PANELS = {"precision": "a", "recall": "b"}
BASELINES = ["imc", "nmf", "lrlslda", "krwrh", "tslincrna"]
_NETWORKS = ["lrlslda", "krwrh", "tslincrna"]
# The claim, its figure's protocol, its metrics, the methods said to lead, and those said to trail.
_ORDERINGS: list[tuple[str, str, str, list[str], list[str]]] = [
    ("Figure 1: RIMC leads all five baselines", "known", "precision recall", ["rimc"], BASELINES),
    ("Figure 1: NMF leads the three network methods", "known", "recall", ["nmf"], _NETWORKS),
    (
        "Figure 1: LRLSLDA is the worst",
        "known",
        "recall",
        ["rimc", "imc", "nmf", "krwrh", "tslincrna"],
        ["lrlslda"],
    ),
    (
        "Figure 2: RIMC and SRIMC lead IMC on new lncRNAs",
        "new_rows",
        "recall",
        ["rimc", "srimc"],
        ["imc"],
    ),
    (
        "Figure 3: RIMC and SRIMC lead IMC on new diseases",
        "new_columns",
        "precision recall",
        ["rimc", "srimc"],
        ["imc"],
    ),
    (
        "Figure 4: SRIMC leads RIMC and IMC when both are new",
        "new_both",
        "recall",
        ["srimc"],
        ["rimc", "imc"],
    ),
]


def link_claims(summary: pd.DataFrame, data: str, folder: str) -> pd.DataFrame:
    """`folder` has the figures, within the run's results."""

    def shown(claim: Claim, figure: str, metrics: str = "") -> Claim:
        if claim.holds is None:
            return replace(claim, caveat=CAVEAT)
        panel = ", ".join(PANELS[metric] for metric in metrics.split())
        return replace(claim, figure=f"{folder}/{figure}.png", panel=panel, caveat=CAVEAT)

    clean = summary[summary["corrupted"] == 0]
    claims = [shown(_ordering(clean, data, *each), *each[1:3]) for each in _ORDERINGS]
    return claims_table([*claims, shown(_robustness(summary, data), "robustness")])


def _ordering(
    summary: pd.DataFrame,
    data: str,
    claim: str,
    protocol: str,
    metrics: str,
    leaders: list[str],
    others: list[str],
) -> Claim:
    """Cutoffs that take in every candidate are left out, as all methods tie there."""
    chosen = summary[(summary["protocol"] == protocol) & summary["metric"].isin(metrics.split())]
    chosen = chosen[chosen["k"] < chosen["candidates"]]
    means = chosen.pivot(index=["metric", "k"], columns="method", values="mean")
    criterion = f"a higher mean {' and '.join(metrics.split())} at every k below the candidates"
    missing = [name for name in leaders + others if name not in means]
    if missing:
        return Claim(
            PAPER, claim, "curves only", f"without {', '.join(missing)}", data, criterion, None
        )
    leads = means[leaders].min(axis=1) > means[others].max(axis=1)
    k = min(10, chosen["k"].max())
    recalls = ", ".join(f"{name} {means.loc[('recall', k), name]:.2f}" for name in leaders + others)
    ours = f"at {leads.sum()} of {len(leads)} points; recall@{k}: {recalls}"
    return Claim(PAPER, claim, "curves only", ours, data, criterion, bool(leads.all()))


def _robustness(summary: pd.DataFrame, data: str) -> Claim:
    claim = "RIMC and SRIMC withstand outliers better than IMC"
    criterion = "both have a higher mean recall@10 than IMC at the largest share of corrupted rows"
    chosen = summary.query(
        "protocol == 'known' and metric == 'recall' and k == 10 and corrupted > 0"
    )
    share = chosen["corrupted"].max()
    recall = chosen[chosen["corrupted"] == share].set_index("method")["mean"]
    if not {"imc", "rimc", "srimc"} <= set(recall.index):
        return Claim(PAPER, claim, "stated, not measured", "", data, criterion, None)
    values = ", ".join(f"{name} {recall[name]:.2f}" for name in ("imc", "rimc", "srimc"))
    holds = bool(min(recall["rimc"], recall["srimc"]) > recall["imc"])
    ours = f"with {share:.0%} of rows corrupted: {values}"
    return Claim(PAPER, claim, "stated, not measured", ours, data, criterion, holds)
