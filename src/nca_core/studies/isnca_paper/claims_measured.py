"""The paper's claims that any time course can test, and the control that it lacks."""

import pandas as pd
from scipy import stats

from nca_core.studies.isnca_paper.criterion import (
    NEAR,
    POINTS,
    SETTLES,
    Criterion,
    Outcome,
    greater,
    of,
    settles,
)
from nca_core.studies.isnca_paper.tables import DELTA, GNCA_R, ROBNCA, curves

OFTEN = 70
"""All but one of the regulators in the paper's tables 2 and 3 are pruned more often than this."""


def _published(fits: pd.DataFrame) -> pd.DataFrame:
    return fits[(fits["network"] == "prior") & fits["method"].isin([GNCA_R, ROBNCA])]


def _all(hits: pd.Series) -> Outcome:
    return f"{hits.sum()} of {len(hits)}", bool(hits.all())


def _keeps_more(ranges: pd.DataFrame) -> Outcome:
    words = [
        f"{row['percent_removed_min']:.0f}-{row['percent_removed_max']:.0f}% of {row['count']}"
        for row in ranges.to_dict("records")
    ]
    edges = ranges.set_index("count").loc["edges"]
    return "pruning removes " + ", ".join(words), bool(edges["percent_removed_min"] > 0)


def _often_removed(rates: pd.DataFrame) -> Outcome:
    often = rates["percent_removed"] > OFTEN
    return f"{often.sum()} of {len(often)} regulators", bool(often.any())


def _enriched(table: pd.DataFrame) -> Outcome:
    found, within = ((table[column] < 0.05).sum() for column in ("fdr", "fdr_within_network"))
    return f"{found} sets; {within} against the network's own genes", bool(found)


def _robnca_is_better(fits: pd.DataFrame) -> Outcome:
    robnca, gnca_r = (of(_published(fits), method)["error"] for method in (ROBNCA, GNCA_R))
    p, lower = greater(gnca_r, robnca, 0.05)
    return f"relative error {robnca.mean():.3f} against {gnca_r.mean():.3f}, p = {p:.1g}", lower


def _linked_fits_better(fits: pd.DataFrame) -> Outcome:
    own = of(_published(fits), GNCA_R)
    linked, independent = own["error"], own["round_1"]
    p, lower = greater(independent, linked, 1e-10)
    return (
        f"relative error {linked.mean():.3f} against {independent.mean():.3f}, p = {p:.1g}",
        lower,
    )


def _reduction(fits: pd.DataFrame) -> Outcome:
    own = of(_published(fits), GNCA_R)
    percent = 100 * (1 - own["error"].mean() / own["round_1"].mean())
    return f"{percent:.0f}%", bool(abs(percent - 25) <= POINTS)


def _beats_shuffled(fits: pd.DataFrame) -> Outcome:
    errors = of(fits, GNCA_R).pivot(index="configuration", columns="network", values="error")
    prior, shuffled = errors["prior"], errors["shuffled"]
    p = stats.wilcoxon(prior, shuffled, alternative="less").pvalue
    value = (
        f"relative error {prior.mean():.3f} against {shuffled.mean():.3f}, lower in "
        f"{(prior < shuffled).sum()} of {len(errors)}, p = {p:.1g}"
    )
    return value, bool(p < 0.01)


def _best_delta(schedules: pd.DataFrame, varied: str) -> Outcome:
    paper = dict(zip(("first", "later"), DELTA, strict=True))
    held = "later" if varied == "first" else "first"
    rows = schedules[schedules[held] == paper[held]]
    means = curves(rows).iloc[:, 1:].mean(axis=1).groupby(rows[varied]).mean()
    words = "; ".join(f"{delta:g}: {mean:.4g}" for delta, mean in means.items())
    return words, bool(means.idxmin() == paper[varied]) if len(means) > 1 else None


def _diverges_above_one(schedules: pd.DataFrame) -> Outcome:
    above = schedules[["first", "later"]].max(axis=1) > 1
    over, under = schedules["diverged"][above], schedules["diverged"][~above]
    value = f"{_all(over)[0]} diverge above 1, and {_all(under)[0]} otherwise"
    return value, bool(over.mean() > 0.5 and not under.any()) if len(over) else None


def _more_consistent(sharing: pd.DataFrame) -> Outcome:
    """Diverged fits are left out: two profiles that grow without bound agree for no good reason."""
    rows = sharing[(sharing["shared"] > 0) & ~sharing["diverged"]]
    failed = f"{sharing['diverged'].sum()} of {len(sharing)} fits diverged"
    if len(rows) < 2:
        return f"too few fits with a shared regulator; {failed}", None
    p, higher = greater(rows["linked"], rows["independent"], 0.05)
    means = rows[["linked", "independent"]].mean()
    value = f"|r| {means['linked']:.2f} against {means['independent']:.2f}, p = {p:.1g}"
    return f"{value}; {failed} and are left out", higher


CRITERIA = [
    Criterion(
        "table1",
        "Table 1: no configuration is compliant, so ISNCA fits a larger network than NCA",
        "every configuration",
        "pruning removes edges from every configuration",
        _keeps_more,
    ),
    Criterion(
        "table2",
        "Tables 2 and 3: pruning removes some regulators from most configurations",
        f"15 (EGF) and 11 (HRG) listed above {OFTEN}%",
        f"a regulator is removed from over {OFTEN}% of the configurations that hold it",
        _often_removed,
    ),
    Criterion(
        "table4",
        "Table 4: the targets of those regulators are enriched in biological processes",
        "14 terms listed",
        "a gene set has FDR < 0.05 against the measured genes",
        _enriched,
    ),
    Criterion(
        "fits",
        "Figure 4: every reconstruction succeeds",
        "200 of 200",
        "no fit diverges, with GNCA-r or ROBNCA inside",
        lambda fits: _all(~_published(fits)["diverged"]),
    ),
    Criterion(
        "fits",
        "Discussion: ISNCA converges on every configuration",
        "all of over 400",
        "every fit meets the paper's stopping rule, 1e-5, within its 100 rounds",
        lambda fits: _all(_published(fits)["converged"]),
        panel=1,
    ),
    Criterion(
        "fits",
        "Figure 4: the mean error settles within a few rounds",
        "GNCA-r: 3 to 5 rounds; ROBNCA: 10 to 15",
        f"{SETTLES} 5 (GNCA-r) or 15 (ROBNCA)",
        lambda fits: settles(_published(fits), {GNCA_R: 5, ROBNCA: 15}),
        panel=1,
    ),
    Criterion(
        "fits",
        "Figure 4: the error is lower with ROBNCA inside than with GNCA-r",
        "a lower mean error",
        "a lower mean, and p < 0.05 by t-test",
        _robnca_is_better,
    ),
    Criterion(
        "fits",
        "Discussion: linked parts fit better than independent parts",
        "p < 1e-10",
        "a lower mean error with GNCA-r inside, and p < 1e-10 by t-test",
        _linked_fits_better,
        figure="controls.png",
    ),
    Criterion(
        "fits",
        "Discussion: linking lowers the error by a quarter",
        "25%",
        NEAR,
        _reduction,
        figure="controls.png",
    ),
    Criterion(
        "fits",
        "Control: the prior's network fits better than one with shuffled genes",
        "not tested in the paper",
        "lower errors with GNCA-r inside, at p < 0.01 by a one-sided Wilcoxon signed-rank test",
        _beats_shuffled,
        figure="controls.png",
        kind="control",
    ),
    Criterion(
        "schedules",
        "Figure 5a: after the first update, delta = 1 is best",
        "1",
        "it has the lowest relative error, averaged from round 2 on",
        lambda schedules: _best_delta(schedules, "later"),
    ),
    Criterion(
        "schedules",
        "Figure 5a: only a delta above 1 diverges",
        "1.2 diverges",
        "most fits with a delta above 1 end on a relative error above 1, and no other does",
        _diverges_above_one,
    ),
    Criterion(
        "schedules",
        "Figure 5b: in the first update, delta = 0.5 is best",
        "0.5",
        "it has the lowest relative error, averaged from round 2 on",
        lambda schedules: _best_delta(schedules, "first"),
        panel=1,
    ),
    Criterion(
        "sharing",
        "Discussion: linked parts agree better on shared regulators than independent parts",
        "a higher correlation",
        "a higher mean |r| between the two parts' profiles, and p < 0.05 by t-test",
        _more_consistent,
    ),
]
