"""What became of the rows of a prior's file."""

import pandas as pd

from nca_core.errors import examples
from nca_core.names import match_key, spreadsheet_dates


def summarise_prior(listed: pd.DataFrame, network: pd.DataFrame) -> pd.DataFrame:
    """Count what was merged or lost between `read_edges` and the tidy network."""
    listed = listed.dropna(subset="target")
    named = listed[(listed["source"] != "") & (listed["target"] != "")]
    kept = named[named["weight"] != 0]
    pairs = kept["weight"].groupby([match_key(kept["source"]), match_key(kept["target"])])
    conflicts = pairs.min() * pairs.max() < 0
    edges = network.dropna(subset="target")
    idle = network.loc[network["target"].isna(), "source"]
    dates = spreadsheet_dates({*edges["source"], *edges["target"]})
    rows = [
        ("edges listed", len(listed), []),
        ("left out: no regulator or no target", len(listed) - len(named), []),
        ("left out: weight of 0", len(named) - len(kept), []),
        ("merged: repeats of an edge", len(kept) - len(edges), []),
        ("edges kept", len(edges), []),
        ("activating", (edges["weight"] > 0).sum(), []),
        ("repressing", (edges["weight"] < 0).sum(), []),
        ("of unknown sign", edges["weight"].isna().sum(), []),
        ("of unknown sign because both are listed", conflicts.sum(), _pairs(edges, conflicts)),
        ("regulators", network["source"].nunique(), []),
        ("regulators without an edge", len(idle), idle),
        ("targets", edges["target"].nunique(), []),
        ("names that look like spreadsheet dates", len(dates), dates),
    ]
    return pd.DataFrame(
        [(item, count, examples(names)) for item, count, names in rows],
        columns=["item", "count", "examples"],
    )


def _pairs(edges: pd.DataFrame, chosen: pd.Series) -> list[str]:
    keys = pd.MultiIndex.from_arrays([match_key(edges["source"]), match_key(edges["target"])])
    picked = edges[keys.isin(chosen.index[chosen])]
    return (picked["source"] + " > " + picked["target"]).tolist()
