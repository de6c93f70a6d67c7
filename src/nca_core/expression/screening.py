"""Bad samples: empty ones, failed libraries and arrays, copies, and exchanged dyes.

Each would shift its group's mean or shrink the variance between replicates. A sample is left out or
turned where the right thing is plain, and otherwise the run stops with its name.
"""

import re

import numpy as np
import pandas as pd

from nca_core.arrays import Bools, Floats
from nca_core.errors import InputError, examples
from nca_core.expression.design import usual_control
from nca_core.io.text import header_key

# Between fewer rows, likeness and unlikeness can be chance.
_FEWEST_ROWS, _VALUES = 30, 200_000
_GREEN = re.compile("cy ?3|555|532", re.I)
_SWAP_WORDS = re.compile(
    r"(?<![a-z])(dye)?swap(ped)?(?![a-z0-9])|dye[\W_]*(flip|revers)|(flip|revers)\w*[\W_]*(dye|label)",
    re.I,
)
_MEASURE = re.compile(
    r"(?<![a-z])((raw|read|norm[a-z]*|expected)[\W_]?)?(counts?|tpm|cpm|[fr]pkm)(?![a-z])", re.I
)

Faults = dict[str, str]
"""For each sample to leave out, the reason."""


def usable_samples(
    values: pd.DataFrame, sheet: pd.DataFrame, sequencing: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The sheet without its bad samples, and a sentence about each of them.

    `values` are log ratios or log levels; or, for `sequencing`, counts or TPM.
    """
    groups = sheet.set_index("sample")["group"]
    _require_one_measure(groups.index)
    logs = pd.DataFrame(_some_rows(values.to_numpy()), columns=values.columns)[groups.index]
    faults = mostly_missing(logs)
    if sequencing:
        logs = np.log2(logs + 1)
    depths = values.sum() if sequencing else None
    faults |= _failed_libraries(logs.drop(columns=list(faults)), groups, depths)
    faults |= _unlike_the_rest(logs.drop(columns=list(faults)))
    faults |= _copies(logs.drop(columns=list(faults)), groups)
    kept = sheet[~sheet["sample"].isin(list(faults))]
    if emptied := sorted(set(groups) - set(kept["group"])):
        reasons = (f"{name} {why}" for name, why in faults.items() if groups[name] in emptied)
        raise InputError(
            f"No usable sample is left in {examples(emptied)}: {examples(reasons, 3)}. Take such "
            "samples out of the sample sheet."
        )
    sentences = [f"The sample {name} is left out: it {why}." for name, why in faults.items()]
    return kept.reset_index(drop=True), sentences


def _require_one_measure(samples: pd.Index) -> None:
    first: dict[str, str] = {}
    for name in map(str, samples):
        sample, n_measures = _MEASURE.subn("", name)
        if n_measures and (other := first.setdefault(header_key(sample), name)) != name:
            raise InputError(
                f"The columns {other} and {name} are two measures of one sample, not replicates. "
                "List the columns of one measure in a sample sheet: counts, if there are any."
            )


def mostly_missing(values: pd.DataFrame) -> Faults:
    counts = values.count()
    usual = counts.quantile(0.75)
    sparse = counts[counts < max(usual / 2, min(2, len(values)))]
    return {
        name: f"lacks {1 - n / max(len(values), 1):.0%} of its values" for name, n in sparse.items()
    }


def _failed_libraries(logs: pd.DataFrame, groups: pd.Series, depths: pd.Series | None) -> Faults:
    """Judged by the harm: no reads for genes that the other libraries detect well.

    Where the `depths` are not known, as in log-CPM, a sample's lowest value stands for no reads.
    """
    values = logs.to_numpy()
    if not values.size:
        return {}
    floors = np.fmin.reduce(values, axis=0) if depths is None else 0
    typical = np.quantile(np.nan_to_num(values - floors), 0.75, axis=1)
    least = np.median(typical[typical > 0]) if typical.any() else 1
    detected = typical >= (least if depths is None else min(np.log2(11), least))
    if detected.sum() < _FEWEST_ROWS:
        return {}
    lost = pd.Series((values[detected] == floors).mean(axis=0), logs.columns)
    # Another tissue lacks genes too, but so do its replicates, and its library is not small.
    failed = lost - lost.groupby(groups).transform("min") > 0.25
    reasons = lost.map("no reads for {:.0%} of the expressed genes".format)
    if depths is not None:
        depth = depths[logs.columns] / depths.quantile(0.75)
        failed |= ((depth < 0.1) & (lost > depth)) | (lost > 0.7)
        reasons = (100 * depth).map("{:.2g}% of the usual total and ".format) + reasons
    return {name: f"is a failed library, with {reasons[name]}" for name in logs.columns[failed]}


def _unlike_the_rest(logs: pd.DataFrame) -> Faults:
    """Levels agree between any two samples of a species. Ratios need not, and are let be."""
    values = _complete_rows(logs)
    if len(values) < _FEWEST_ROWS or logs.shape[1] < 3 or np.mean(values < 0) > 0.25:
        return {}
    likeness = _correlations(values)
    np.fill_diagonal(likeness, -1)
    best, spread = likeness.max(axis=1), values.std(axis=0)
    if np.median(best) < 0.8:
        return {}
    odd = (best < 0.5) | (np.abs(np.log((spread + 1e-12) / np.median(spread))) > np.log(4))
    return dict.fromkeys(
        logs.columns[odd], "resembles no other sample, in its profile or its scale"
    )


def _copies(logs: pd.DataFrame, groups: pd.Series) -> Faults:
    """Columns that agree far better than replicates can, even if one was rescaled or rounded."""
    values = _complete_rows(logs)
    if len(values) and values.min() >= 0:  # Clear of the 1 in log2(value + 1).
        level = values.mean(axis=1)
        values = values[level >= np.median(level[level > 0])] if level.any() else values
    if len(values) < _FEWEST_ROWS:
        return {}
    centred = values - values.mean(axis=0)
    products = centred.T @ centred / len(values)
    own = np.diag(products)
    distance = np.sqrt(np.abs(own[:, None] + own - 2 * products))
    # The ratios of a control to itself are all zero, in however many conditions.
    distance[np.eye(len(own), dtype=bool) | (own == 0)] = 1e9
    least = np.clip(np.quantile(distance.min(axis=1), 0.75) / 10, 1e-6, 0.05)
    faults: Faults = {}
    for first, second in logs.columns.to_numpy()[np.argwhere(np.triu(distance < least))]:
        if groups[first] != groups[second]:
            raise InputError(
                f"The samples {first} ({groups[first]}) and {second} ({groups[second]}) hold the "
                "same values, so one is a copy. Take it out of the sample sheet."
            )
        faults.setdefault(second, f"is a copy of {first}")
    return faults


def exchanged_dyes(
    ratios: pd.DataFrame, groups: pd.Series, metadata: pd.DataFrame | None = None
) -> list[str]:
    """The arrays whose log ratios are upside down. `groups` gives each sample's group.

    The values show which replicates oppose each other, since many submitters have turned their
    arrays already. Only a series' `metadata` can show which side is the right way up.
    """
    metadata = pd.DataFrame(metadata).reindex(groups.index).astype("string").fillna("")
    names = groups.index
    likeness = _replicate_likeness(ratios[names], groups)
    marks = [mark for mark in _marks_of_swaps(metadata) if 0 < mark.mean() < 1]
    # NaN if no marked array has an unmarked replicate.
    across = pd.Series([pd.Series(likeness[m][:, ~m].ravel()).mean() for m in marks], dtype=float)
    turned = np.zeros(len(names), bool)
    if across.min() < -0.02:
        turned = marks[across.round(6).idxmin()]
    elif marks and across.isna().all():
        raise InputError(
            f"The dyes seem to be exchanged in {examples(names[marks[0]])}, and no replicate shows "
            "whether their signs were turned. List those that are upside down in the dataset's "
            "`swapped:`, or give `swapped: []`."
        )
    signs = np.where(turned, -1, 1)
    _require_agreement(likeness * np.outer(signs, signs), groups, "source_name_ch2" in metadata)
    return list(names[turned])


def _require_agreement(likeness: Floats, groups: pd.Series, two_colours: bool) -> None:
    names, least = groups.index, 0.2 if two_colours else 0.4
    for group, members in groups.groupby(groups, sort=False).indices.items():
        own = np.nan_to_num(likeness[np.ix_(members, members)])
        if own.min() >= -least:
            continue
        side = np.linalg.eigh(own)[1][:, -1] > 0
        side = side == side[0]
        if not side.all() and own[side][:, ~side].mean() < -least:
            raise InputError(
                f"In {group}, {examples(names[members][side])} and "
                f"{examples(names[members][~side])} are replicates but mirror each other, as "
                "arrays with exchanged dyes do. List those that are upside down in the dataset's "
                "`swapped:`, or change their signs."
            )


def _replicate_likeness(ratios: pd.DataFrame, groups: pd.Series) -> Floats:
    """The correlation of each pair of replicates, and NaN for other pairs."""
    likeness = np.full((len(groups), len(groups)), np.nan)
    if groups.nunique() > 1 and _is_centred(_complete_rows(ratios)):
        return likeness
    for members in groups.groupby(groups).indices.values():
        values = _complete_rows(ratios.iloc[:, members])
        if len(values) >= _FEWEST_ROWS and not _is_centred(values):
            likeness[np.ix_(members, members)] = _correlations(values)
    return likeness


def _is_centred(values: Floats) -> bool:
    """Samples that were compared with their own mean oppose each other by construction."""
    return bool(values.size and values.sum(axis=1).std() <= 0.02 * values.std())


def channel_pairs(metadata: pd.DataFrame | None) -> pd.Series | None:
    """For a two-colour series, what each array compares, in whichever order."""
    if metadata is None or "source_name_ch2" not in metadata:
        return None
    sources = metadata[["source_name", "source_name_ch2"]].astype("string").fillna("")
    return sources.apply(lambda pair: " and ".join(sorted(pair)), axis=1)


def _marks_of_swaps(metadata: pd.DataFrame) -> list[Bools]:
    """Each way in which the metadata may single out the swapped arrays, the surest first."""
    titles = metadata.get("title", metadata.index)
    marks = [np.array([bool(_SWAP_WORDS.search(str(title))) for title in titles])]
    if "source_name_ch2" not in metadata:
        return marks
    first, second = metadata["source_name"], metadata["source_name_ch2"]
    sources = pd.concat([first, second])
    common = sources.value_counts()
    shared = common.index[0] if len(common) > 1 and common.iloc[0] > common.iloc[1] else None
    reference = usual_control(sources) or shared
    if reference is None or not ((first == reference) | (second == reference)).all():
        return marks
    # A ratio is red over green or, where that explains nothing, channel 1 over channel 2.
    in_first = (first == reference).to_numpy(bool)
    green = np.array([bool(_GREEN.search(label)) for label in metadata.get("label", [""])])
    return [*marks, in_first != green, in_first]


def _some_rows(values: Floats) -> Floats:
    """Each pair of samples is compared, so many samples are judged on fewer rows."""
    return values[:: max(len(values) // max(_VALUES // values.shape[1], 500), 1)]


def _complete_rows(table: pd.DataFrame) -> Floats:
    """The rows that most samples have, with each gap at its row's mean."""
    values = _some_rows(table.to_numpy())
    missing = np.isnan(values)
    if not missing.any():
        return values
    if (complete := ~missing.any(axis=1)).sum() >= len(values) / 10:
        return values[complete]
    values = values[missing.mean(axis=1) < 0.5]
    return np.where(np.isnan(values), np.nanmean(values, axis=1, keepdims=True), values)


def _correlations(values: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(np.atleast_2d(np.corrcoef(values.T)))
