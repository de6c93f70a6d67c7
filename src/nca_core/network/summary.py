"""What became of the rows of a prior's file."""

import numpy as np
import pandas as pd

from nca_core.errors import examples
from nca_core.names import spreadsheet_dates
from nca_core.network.prior import encode_ids, set_kind


def summarise_prior(listed: pd.DataFrame, network: pd.DataFrame) -> pd.DataFrame:
    """Count what was merged or lost between `read_edges` and the tidy network."""
    listed = listed.dropna(subset="target")
    named = listed[(listed["source"] != "") & (listed["target"] != "")]
    kept = named[named["weight"] != 0]
    (source, sources), (target, targets) = encode_ids(kept["source"]), encode_ids(kept["target"])
    pair, weight = source * len(targets) + target, kept["weight"].to_numpy()
    source, target = np.divmod(np.intersect1d(pair[weight > 0], pair[weight < 0]), len(targets))
    conflicts = sources[source] + " > " + targets[target]
    edges = network.dropna(subset="target")
    idle = network.loc[network["target"].isna(), "source"]
    dates = spreadsheet_dates([*sources, *targets])
    sets = f"{set_kind(network['kind'])}s" if "kind" in network else "regulators"
    rows = [
        ("edges listed", len(listed), []),
        ("left out: no regulator or no target", len(listed) - len(named), []),
        ("left out: weight of 0", len(named) - len(kept), []),
        ("merged: repeats of an edge", len(kept) - len(edges), []),
        ("edges kept", len(edges), []),
        ("activating", (edges["weight"] > 0).sum(), []),
        ("repressing", (edges["weight"] < 0).sum(), []),
        ("of unknown sign", edges["weight"].isna().sum(), []),
        ("of unknown sign because both are listed", len(conflicts), conflicts),
        (sets, network["source"].nunique(), []),
        (f"{sets} without an edge", len(idle), idle),
        ("targets", edges["target"].nunique(), []),
        ("names that look like spreadsheet dates", len(dates), dates),
    ]
    return pd.DataFrame(
        [(item, count, examples(names)) for item, count, names in rows],
        columns=["item", "count", "examples"],
    )
