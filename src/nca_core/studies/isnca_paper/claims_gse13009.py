"""The paper's figures that only its own data can test: GSE13009 with TFactS."""

from functools import partial

import pandas as pd

from nca_core.names import match_key
from nca_core.studies.isnca_paper.criterion import NEAR, POINTS, Criterion, Outcome

RANGES = {
    "EGF": {
        "pruned": {"targets": (207, 320), "regulators": (43, 54), "edges": (333, 509)},
        "isnca": {"targets": (232, 342), "regulators": (64, 64), "edges": (449, 627)},
    },
    "HRG": {
        "pruned": {"targets": (268, 400), "regulators": (39, 48), "edges": (429, 653)},
        "isnca": {"targets": (325, 443), "regulators": (64, 64), "edges": (653, 854)},
    },
}
PERCENT_REMOVED = {
    "EGF": {
        **{"ATF2": 92, "FOXA1": 84, "SMAD5": 91, "RARG": 91, "REL": 13, "ATF3": 91, "ETV4": 89},
        **{"FOS": 84, "FOSL1": 93, "JUNB": 94, "MYBL2": 83, "NFIA": 90, "NOTCH1": 81},
        **{"PAX3": 89, "SMAD7": 82, "FLI1": 79},
    },
    "HRG": {
        **{"ATF2": 81, "FOXA1": 85, "SMAD5": 86, "RARG": 81, "REL": 71, "E2F2": 92, "NFKB2": 89},
        **{"TCF7": 91, "SP2": 93, "PAX6": 86, "PGR": 91},
    },
}
TERMS = [
    *("GO:0030154", "GO:0008284", "GO:0048869", "GO:0010557", "GO:0031325", "GO:0007219"),
    *("GO:0034097", "GO:0048583", "GO:0000904", "GO:0006935", "GO:0001525", "GO:0000902"),
    *("GO:0030334", "GO:0038061"),
]
CATALOGUE = {"edges": 7000, "targets": 2700, "regulators": 330}
HTRIDB_EDGES = 51_871

Ranges = dict[str, tuple[int, int]]


def _in_words(ranges: Ranges) -> str:
    return ", ".join(f"{low}-{high} {count}" for count, (low, high) in ranges.items())


def _ranges_overlap(fitted: str, paper: Ranges, table: pd.DataFrame) -> Outcome:
    rows = table.set_index("count")
    ours = {c: (rows.at[c, f"{fitted}_min"], rows.at[c, f"{fitted}_max"]) for c in paper}
    overlap = all(ours[c][0] <= high and low <= ours[c][1] for c, (low, high) in paper.items())
    return _in_words(ours), overlap


def _most_removed(table: pd.DataFrame) -> Outcome:
    edges, regulators = table.set_index("count")["percent_removed_max"][["edges", "regulators"]]
    near = abs(edges - 34) <= POINTS and abs(regulators - 39) <= POINTS
    return f"{edges:.0f}% of edges, {regulators:.0f}% of regulators", bool(near)


def _same_regulators(paper: dict[str, int], rates: pd.DataFrame) -> Outcome:
    percent = rates["percent_removed"].set_axis(match_key(rates["regulator"]))
    ours = percent.reindex(match_key(paper)).set_axis(list(paper))
    words = [
        f"{name} {f'{value:.0f}%' if value >= 0 else 'absent'}" for name, value in ours.items()
    ]
    return ", ".join(words), bool(((ours - pd.Series(paper)).abs() <= POINTS).mean() > 0.5)


def _same_terms(table: pd.DataFrame) -> Outcome:
    listed = table[table["gene_set"].str.contains("|".join(TERMS))]
    found = (listed["fdr"] < 0.05).sum()
    value = f"{found} of the {len(listed)} that the gene sets hold"
    return value, bool(2 * found > len(listed)) if len(listed) else None


def _same_catalogue(edges: pd.DataFrame) -> Outcome:
    counts = (len(edges), edges["target"].nunique(), edges["source"].nunique())
    ours = dict(zip(CATALOGUE, counts, strict=True))
    near = all(abs(ours[count] / paper - 1) <= 0.1 for count, paper in CATALOGUE.items())
    return ", ".join(f"{number} {count}" for count, number in ours.items()), near


def _whole_htridb(edges: pd.DataFrame) -> Outcome:
    share = len(edges) / HTRIDB_EDGES
    return f"{len(edges)} edges, {share:.0%} of the published number", abs(share - 1) <= 0.1


CRITERIA = [
    Criterion(
        "tfacts",
        "Methods: the size of TFactS",
        ", ".join(f"about {number} {count}" for count, number in CATALOGUE.items()),
        "each within a tenth of the paper's",
        _same_catalogue,
    ),
    Criterion(
        "htridb",
        "Control: HTRIdb is the published database. The file that can still be obtained is about "
        "a third of it, which limits every claim judged with it",
        f"{HTRIDB_EDGES} interactions (Bovolenta et al. 2012)",
        "within a tenth of that",
        _whole_htridb,
        kind="control",
        always_listed=False,
    ),
    *(
        Criterion(
            f"{condition} table1",
            f"Table 1: the sizes of GSE13009's {condition} networks {when}",
            _in_words(RANGES[condition][fitted]),
            "each range overlaps the paper's",
            partial(_ranges_overlap, fitted, RANGES[condition][fitted]),
        )
        for condition in RANGES
        for fitted, when in (("isnca", "as ISNCA fits them"), ("pruned", "after pruning"))
    ),
    Criterion(
        "HRG table1",
        "Discussion: the most that pruning removes from GSE13009's HRG networks",
        "34% of edges, 39% of regulators",
        f"each {NEAR}",
        _most_removed,
    ),
    *(
        Criterion(
            f"{condition} table2",
            f"Table {number}: how often pruning removes these from GSE13009's {condition} networks",
            ", ".join(f"{name} {percent}%" for name, percent in paper.items()),
            f"more than half are {NEAR}",
            partial(_same_regulators, paper),
        )
        for number, (condition, paper) in enumerate(PERCENT_REMOVED.items(), 2)
    ),
    Criterion(
        "EGF table4",
        "Table 4: these GO terms are enriched in GSE13009's EGF networks",
        ", ".join(TERMS),
        "more than half of those that the gene sets hold have FDR < 0.05",
        _same_terms,
    ),
]
