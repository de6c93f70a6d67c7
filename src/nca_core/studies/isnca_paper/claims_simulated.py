"""The paper's claims about its two synthetic networks."""

import pandas as pd
from scipy import stats

from nca_core.studies.isnca_paper.criterion import (
    NEAR,
    SETTLES,
    Criterion,
    Outcome,
    greater,
    of,
    percent_near,
    settles,
)
from nca_core.studies.isnca_paper.tables import FASTNCA, GNCA_R, PUBLISHED, ROBNCA, WHOLE


def _beats_whole(fits: pd.DataFrame) -> Outcome:
    isnca, whole = (of(fits, method)["error"] for method in (GNCA_R, WHOLE))
    p = stats.kruskal(isnca, whole).pvalue
    value = f"mean error {isnca.mean():.2g} against {whole.mean():.2g}, p = {p:.1g}"
    return value, bool(
        isnca.mean() < whole.mean() and isnca.median() < whole.median() and p < 1e-12
    )


def _mean_errors(fits: pd.DataFrame) -> tuple[dict[str, float], str]:
    means = {method: of(fits, method)["error"].mean() for method in PUBLISHED.values()}
    return means, "; ".join(f"{method}: {mean:.2g}" for method, mean in means.items())


def _robnca_is_worst(fits: pd.DataFrame) -> Outcome:
    means, words = _mean_errors(fits)
    p = stats.f_oneway(*(of(fits, method)["error"] for method in means)).pvalue
    return f"{words}; p = {p:.1g}", bool(means[ROBNCA] == max(means.values()) and p < 1e-4)


def _fastnca_is_best(fits: pd.DataFrame) -> Outcome:
    means, words = _mean_errors(fits)
    return words, bool(means[FASTNCA] == min(means.values()))


def _linked_is_more_accurate(accuracy: pd.DataFrame) -> Outcome:
    words, holds = [], True
    for regulator, rows in accuracy.groupby("regulator"):
        linked, independent = rows["linked"], rows["independent"]
        p, better = greater(linked, independent, 1e-4)
        words.append(
            f"{regulator}: {linked.mean():.2f} against {independent.mean():.2f}, p = {p:.1g}"
        )
        holds &= better
    return "; ".join(words), holds


CRITERIA = [
    Criterion(
        "figure2",
        "Figure 2b: on a compliant network, ISNCA's error is lower than GNCA-r's",
        "p < 1e-12",
        "a lower mean and median, and p < 1e-12 by Kruskal-Wallis",
        _beats_whole,
    ),
    Criterion(
        "figure2",
        "Figure 2c: ISNCA's error is mostly below 0.04",
        "91%",
        NEAR,
        lambda fits: percent_near(of(fits, GNCA_R)["error"] < 0.04, 91),
        panel=1,
    ),
    Criterion(
        "figure2",
        "Figure 2c: GNCA-r's error is below 0.04 only half the time",
        "50%",
        NEAR,
        lambda fits: percent_near(of(fits, WHOLE)["error"] < 0.04, 50),
        panel=1,
    ),
    Criterion(
        "figure2",
        "Figure 2d: ISNCA settles within a few rounds",
        "3 to 5 rounds",
        f"{SETTLES} 5",
        lambda fits: settles(fits, {GNCA_R: 5}),
        panel=2,
    ),
    Criterion(
        "figure3",
        "Figure 3b: ISNCA settles with each of the three inner methods",
        "10 to 15 rounds",
        f"{SETTLES} 15",
        lambda fits: settles(fits, dict.fromkeys(PUBLISHED.values(), 15)),
    ),
    Criterion(
        "figure3",
        "Figure 3c: the error is lower with GNCA-r or FastNCA inside than with ROBNCA",
        "p < 1e-4",
        "ROBNCA has the highest mean, and p < 1e-4 by one-way ANOVA",
        _robnca_is_worst,
        panel=1,
    ),
    Criterion(
        "figure3",
        "Figure 3c: FastNCA is the most accurate inner method",
        "the lowest mean error",
        "the lowest mean error of the three",
        _fastnca_is_best,
        panel=1,
    ),
    Criterion(
        "figure3",
        "Figure 3d: with FastNCA inside, the error is mostly below 0.001",
        "68%",
        NEAR,
        lambda fits: percent_near(of(fits, FASTNCA)["error"] < 0.001, 68),
        panel=2,
    ),
    Criterion(
        "figure3",
        "Figure 3d: with ROBNCA inside, the error is mostly above 0.1",
        "69%",
        NEAR,
        lambda fits: percent_near(of(fits, ROBNCA)["error"] > 0.1, 69),
        panel=2,
    ),
    Criterion(
        "accuracy",
        "Discussion: linked parts recover all four profiles better than independent parts",
        "p < 1e-4 for each",
        "a higher mean |r| with the planted profile and p < 1e-4 by t-test, for each",
        _linked_is_more_accurate,
    ),
]
