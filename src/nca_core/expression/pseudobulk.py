"""Single cells as a bulk study: counts summed for each sample and cell type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.errors import InputError, examples, unknown
from nca_core.expression.comparisons import contrasts_within, plan_comparisons, require_matches
from nca_core.expression.counts import (
    Counts,
    cell_levels,
    common_depth,
    depths_of,
    find_counts,
    is_shallow,
    weighted_sums,
)
from nca_core.expression.covariates import is_block
from nca_core.expression.design_options import SamplePatterns, Trait, terms_of
from nca_core.expression.levels import is_silent, loess_and_quantiles, to_reference
from nca_core.expression.options import SampleTable, StudyOptions
from nca_core.expression.sheet import label_key
from nca_core.expression.steps import Steps
from nca_core.expression.study import NAMED_IN_TYPE, NOTHING_TO_COMPARE, Study, Summed, in_type
from nca_core.expression.sum_levels import LEAST_TOTAL, sum_levels
from nca_core.expression.trends import as_trends, cell_weights, traits_of_cells
from nca_core.io.h5ad import Cells
from nca_core.io.measurements import GeneNames

ONLY_TYPE, ONLY_SAMPLE = "all cells", "all"
_DONOR = "adjust as donor: "
_UNLABELLED = ("", "nan", "na", "<na>")


@dataclass(frozen=True)
class Pseudobulk:
    """`totals` is genes x the sums that are used, and `labels` has a row for each sample."""

    totals: pd.DataFrame
    sums: pd.DataFrame
    labels: pd.DataFrame
    average: pd.DataFrame
    """For each column of the counts: the gene and its mean level; the levels' depth and layer."""
    traits: dict[str, Trait]
    along: pd.DataFrame
    rows: pd.DataFrame
    """The traits of the cells; and genes x their slopes and bins, with a row about each."""

    @property
    def values(self) -> pd.DataFrame:
        """Genes x samples without any values: what the ids and the design are read from."""
        table = pd.DataFrame(np.broadcast_to(0.0, (len(self.totals), len(self.labels))), copy=False)
        table.index, table.columns = self.totals.index, self.labels.index
        table.attrs = self.totals.attrs
        return table


def require_counts(cells: Cells, layer: str | None) -> Counts:
    if counts := find_counts(cells, layer):
        return counts
    raise InputError(
        f"Found no counts{f' in {layer!r}' if layer else ''}, and no normalised values from which "
        "they follow. Scaled or batch-corrected values cannot be summed. Name the counts in "
        f"`layer`, or save the file with them. It has: {examples(cells.matrices, 10)}."
    )


def design_columns(options: StudyOptions, obs: pd.DataFrame) -> list[str]:
    """The columns of obs that `samples` names. Its other values may be patterns."""
    if getattr(given := options.samples or SampleTable(), "table", None):
        return []
    stated = [given.condition] if isinstance(given.condition, str) else given.condition
    names = [*(stated if isinstance(stated, list) else ()), *filter(None, [given.time])]
    if isinstance(given, SampleTable) and not given.condition:
        names += _holding_the_labels(options, obs)
    columns = {str(column).casefold(): column for column in obs}
    found = [name if name in obs else columns.get(name.casefold(), name) for name in names]
    return [name for name in found if name in obs or not isinstance(given, SamplePatterns)]


def _holding_the_labels(options: StudyOptions, obs: pd.DataFrame) -> list[str]:
    """The one column with the conditions that were spoken of. It may have to split the samples."""
    assert options.cells
    wanted = {term for sides in (options.contrasts or {}).values() for term in terms_of(sides)}
    wanted |= {options.control} if isinstance(options.control, str) else set()
    others = obs.columns.difference([options.cells.sample, options.cells.type], sort=False)
    labels = others[[obs[name].dtype.kind != "f" for name in others]] if wanted else ()
    keys = set(map(label_key, wanted))
    found = [
        name
        for name in labels
        if len(own := obs[name].unique()) <= len(obs) / 2 and keys <= set(map(label_key, own))
    ]
    return found if len(found) == 1 else []


def sum_cells(
    cells: Cells, options: StudyOptions, by_file: bool, steps: Steps, has_sheet: bool = False
) -> Pseudobulk:
    """Sum the counts of each sample's cells of each type.

    A `sample` whose cells are of several conditions, as a donor's may be, is split by them.
    Cells that came `by_file` know their sample.
    """
    assert options.cells
    counts, obs = require_counts(cells, options.cells.layer or options.layer), cells.obs
    sample, cell_type, min_cells = options.cells.sample, options.cells.type, options.cells.min_cells
    sample = sample or ("sample" if by_file else None)
    factors = [] if has_sheet else design_columns(options, obs)
    for note in cells.notes:
        steps.check("files", note)
    named = [name for name in dict.fromkeys([sample, cell_type, *factors]) if name]
    if absent := [name for name in named if name not in obs]:
        raise unknown("column of obs", absent[0], map(str, obs.columns))
    labels = pd.DataFrame({name: _texts(obs[name]) for name in named}, range(len(obs)))
    labelled = labels.notna().all(axis=1).to_numpy()
    if not labelled.all():
        lacking = examples(labels.columns[labels.isna().any()])
        text = f"{np.sum(~labelled)} cells have no {lacking}, and are in no comparison."
        steps.check("cells", text, ok=False)
    labels = labels[labelled]
    samples, split = _samples(labels, sample, factors)
    types = labels[cell_type] if cell_type else pd.Series(ONLY_TYPE, labels.index)
    grouped = pd.DataFrame({"cell_type": types, "sample": samples}).groupby(["cell_type", "sample"])
    sums = grouped.size().rename("cells").reset_index()
    sums["used"] = sums["cells"] >= min_cells
    _check_sizes(sums, min_cells, steps)

    places = np.full(len(obs), -1)
    places[labelled] = np.where(sums["used"], sums["used"].cumsum() - 1, -1)[grouped.ngroup()]
    totals, depths = _add_up(counts, places)
    sums.insert(3, "molecules", np.bincount(grouped.ngroup(), depths[labelled]).round())
    used = sums[sums["used"]]
    names = list(map(in_type, used["cell_type"], used["sample"]))
    values = pd.DataFrame(totals.T, counts.matrix.var.index.astype(str), names)
    values.attrs["gene_names"] = GeneNames(counts.matrix.gene_names)
    steps.rows = len(values)
    steps.add("read", f"{counts.origin}; {len(obs)} cells")
    steps.add("pseudobulk", f"{len(names)} sums of a sample's cells of one type")
    text = f"The values are {counts.origin}, with a median of {np.median(depths):.0f} in a cell."
    steps.check("scale", text)
    depth = common_depth(depths)
    if shallow := is_shallow(depths, depth).sum():
        text = f"{shallow} cells have under {depth / 4:.0f} molecules, and get no activities."
        steps.check("cells", text, ok=False)
    shared = _shared_labels(obs[labelled], samples)
    shared = shared.drop(columns=["cell_type", cell_type], errors="ignore")
    mixed = [name for name in options.adjust or () if name in obs and name not in shared]
    if mixed and not has_sheet:
        raise InputError(
            f"{mixed[0]!r} differs between the cells of one sample, so their sum cannot be "
            "adjusted for it. Take it out of `adjust`, or make it part of the samples' names."
        )
    if options.adjust is None or options.adjust:
        kept = [*factors, *(options.adjust or ())]
        shared = _with_usual_blocks(shared, sample if split else None, factors, kept, steps)

    of_cell = np.full(len(obs), -1)
    of_cell[labelled] = pd.factorize(samples)[0]
    traits, rows = traits_of_cells(options.contrasts or {}, obs, of_cell), pd.DataFrame()
    counted = ~is_shallow(depths, depth)
    weights = sparse.csr_array(counted[None] / counted.sum())
    if traits:
        more, rows = cell_weights(traits, obs, used, places, depths >= depth, min_cells, steps)
        weights = sparse.vstack([weights, more], "csr")
    levels = weighted_sums((cell_levels(c, depth) for c in counts.chunks()), weights, len(values))
    average = {"gene": values.index.str.strip(), "level": levels[0], "depth": depth}
    average["layer"] = counts.matrix.name
    along = pd.DataFrame(levels[1:].T)
    return Pseudobulk(values, sums, shared, pd.DataFrame(average), traits, along, rows)


def _texts(column: pd.Series) -> pd.Series:
    """A column of obs as text, or None. Whole numbers stay whole, whatever their type."""
    codes, labels = pd.factorize(column)
    texts = [f"{x:.15g}" if isinstance(x, float) else " ".join(str(x).split()) for x in labels]
    known = [None if text.casefold() in _UNLABELLED else text for text in texts]
    return pd.Series(np.array([*known, None], object)[codes])


def _samples(
    labels: pd.DataFrame, sample: str | None, factors: Sequence[str]
) -> tuple[pd.Series, bool]:
    """Each cell's sample, and whether the column `sample` had to be split."""
    names = labels[sample] if sample else pd.Series(ONLY_SAMPLE, labels.index)
    splits = [name for name in factors if labels[name].groupby(names).nunique().max() > 1]
    parts = [names] * bool(sample or not splits) + [labels[name] for name in splits]
    return parts[0].str.cat(parts[1:], "_") if parts[1:] else parts[0], bool(sample and splits)


def _check_sizes(sums: pd.DataFrame, least: int, steps: Steps) -> None:
    small = sums[~sums["used"]]
    if len(small) == len(sums):
        raise InputError(
            f"No sample has {least} cells of any one type. `sample` must name the column of obs "
            "that says from which donor, animal or culture a cell came."
        )
    if small.empty:
        return steps.check("cells", f"Each of the {len(sums)} sums has {least} cells or more.")
    names = map(in_type, small["cell_type"], small["sample"])
    listed = examples(f"{name} ({n})" for name, n in zip(names, small["cells"], strict=True))
    steps.check("cells", f"Left out, with fewer than {least} cells: {listed}.", ok=False)


def _add_up(counts: Counts, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sums x genes, where cell i goes to the sum places[i] or to none; and the cells' depths."""
    cells, depths = np.flatnonzero(places >= 0), []
    shape = (places.max() + 1, len(places))
    members = sparse.csr_array((np.ones(len(cells)), (places[cells], cells)), shape)

    def measured() -> Iterator[sparse.csr_array]:
        for rows in counts.chunks():
            depths.append(depths_of(rows))
            yield rows

    return weighted_sums(measured(), members, len(counts.matrix.var)), np.concatenate(depths)


def _shared_labels(obs: pd.DataFrame, samples: pd.Series) -> pd.DataFrame:
    """For each sample, the columns of obs in which all cells of a sample agree."""
    names, first, members = np.unique(samples.to_numpy(str), return_index=True, return_inverse=True)
    shared = {}
    for name, column in obs.items():
        codes = pd.factorize(column)[0]
        if (codes == codes[first][members]).all():
            shared[str(name)] = _texts(column.iloc[first]).to_numpy()
    return pd.DataFrame(shared, pd.Index(names, object), dtype=object)


def _with_usual_blocks(
    labels: pd.DataFrame,
    paired: str | None,
    factors: Sequence[str],
    stated: Sequence[str],
    steps: Steps,
) -> pd.DataFrame:
    """The samples' labels, with the blocks that need not be `stated`.

    Samples that were split from one donor are paired, whatever that column is called. Joining
    files leaves a column `batch`, which is no block if it is only another name for the condition.
    """
    if paired and paired in labels:
        labels = labels.rename(columns={paired: _DONOR + paired})
    for name in [name for name in labels if is_block(name) and factors and name not in stated]:
        kinds = {
            len(labels[list(c)].drop_duplicates()) for c in ([name], factors, [name, *factors])
        }
        if len(kinds) == 1 and 1 < kinds.pop() < len(labels):
            text = f"Each condition has a {name!r} of its own, so its effect may be in the results."
            steps.check("blocks", text, ok=False)
            labels = labels.drop(columns=name)
    return labels


def by_type(
    summed: Pseudobulk,
    design: pd.DataFrame | None,
    genes: pd.Series | None,
    options: StudyOptions,
    steps: Steps,
) -> Study:
    """Level each type's sums as a study of their own. `genes` names the gene of each id."""
    totals, average = summed.totals, summed.average
    if genes is not None:
        average = average.assign(gene=average["gene"].map(genes).fillna(""))
    names = pd.Index(average["gene"])
    single = [name != "" and "///" not in name for name in names]
    totals = totals[single].groupby(names[single]).sum().rename_axis("gene")
    used = summed.sums[summed.sums["used"]].set_axis(totals.columns)
    if design is not None:
        used = used[used["sample"].isin(design["sample"])]
        totals = totals[used.index]
    whole, precision = sum_levels(totals, options.normalise)
    if reference := options.normalise.reference:
        whole = to_reference(whole, reference, steps)
    types = used["cell_type"].to_numpy()
    columns = {"sample": used.index, "condition": types, "time": np.nan, "group": types}
    columns |= {f"{_DONOR}sample": used["sample"].to_numpy(), "precision": precision}
    cells = Summed(summed.sums, whole, pd.DataFrame(columns), average)
    in_types = totals.T.groupby(types).sum().T
    silent = in_types.apply(is_silent, raw=True)
    silent = silent[silent.any(axis=1)]
    trends = None
    if summed.traits and design is not None:
        along = summed.along[single].groupby(names[single]).sum()
        expressed = in_types.reindex(columns=summed.rows["cell_type"]).to_numpy() >= LEAST_TOTAL
        trends = as_trends(along.where(expressed), summed.rows, summed.traits, design)

    def study(levels: pd.DataFrame, sheet: pd.DataFrame | None) -> Study:
        after = whole[levels.columns]
        stages = np.log2(totals.loc[after.index, after.columns] + 1), after
        own = trends and replace(trends, values=trends.values.reindex(levels.index))
        return Study(
            levels, sheet, steps, options, silent=silent, cells=cells, trends=own, stages=stages
        )

    # Contrasts that the samples cannot make may be another dataset's.
    asked = trends or options.contrasts
    if options.open_to_contrasts and design is not None:
        require_matches([design], options.contrasts or {})
    if design is None or (
        asked
        and "reference" not in design
        and not contrasts_within(design, options.contrasts or {})
    ):
        if in_types.shape[1] < 2 and not trends and not options.open_to_contrasts:
            require_matches([] if design is None else [design], options.contrasts or {})
            raise InputError(NOTHING_TO_COMPARE)
        steps.add("low expression", f"kept with {LEAST_TOTAL} molecules in all", len(whole))
        return study(whole, None)

    levels, sheets, faults = {}, {}, []
    for kind, sums in used.groupby("cell_type"):
        try:
            sheet = _sheet_of_type(design[design["sample"].isin(sums["sample"])], str(kind))
            own, sheet["precision"] = sum_levels(totals[sheet["sample"]], options.normalise)
            own = to_reference(own, reference, Steps(len(own))) if reference else own
        except InputError as error:
            faults.append(f"The conditions are not compared in {kind}: {error}")
            continue
        levels[kind] = loess_and_quantiles(own, sheet, True, options.normalise, Steps(len(own)))
        sheets[kind] = sheet
    if not levels:
        raise InputError(" ".join(faults[:3]))
    for fault in faults:
        steps.check("cell types", fault, ok=False)
    joined = pd.concat(levels.values(), axis=1).sort_index().rename_axis("gene")
    sizes = examples((f"{name} {len(own)}" for name, own in levels.items()), 50)
    steps.add("low expression", f"the genes that each type expresses: {sizes}", len(joined))
    design = pd.concat(sheets, names=["cell_type", None]).reset_index(0).reset_index(drop=True)
    return study(joined, design)


def _sheet_of_type(sheet: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The samples that the type can compare, under names that say the type."""
    if "reference" in sheet:
        sheet = sheet[sheet["reference"].isin(sheet["group"])]
        treated = sheet["group"] != sheet["reference"]
        sheet = sheet[sheet["reference"].isin(sheet["reference"][treated])]
    if len(sheet) < 2:
        raise InputError("it lacks either the control or any other condition.")
    if "reference" in sheet:
        plan_comparisons(sheet.reset_index(drop=True))  # Among fewer samples it may be confounded.
    names = sheet.columns.intersection(NAMED_IN_TYPE)
    return sheet.assign(**{name: in_type(kind, "") + sheet[name] for name in names})
