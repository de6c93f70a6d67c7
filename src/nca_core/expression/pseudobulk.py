"""Single cells as bulk data: counts summed for each sample and cell type, then log ratios."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, unknown
from nca_core.expression.counts import Counts, common_depth, depths_of, find_counts, is_shallow
from nca_core.expression.covariates import ADJUST, is_block
from nca_core.expression.design import group_means
from nca_core.expression.options import Normalisation, Preprocessing
from nca_core.expression.preprocess import Preprocessed, Ratios, preprocess
from nca_core.expression.steps import Steps
from nca_core.io.h5ad import Cells
from nca_core.io.measurements import GeneNames

ONLY_TYPE, ONLY_SAMPLE = "all cells", "all"
LEAST_TOTAL = 20
"""A gene is expressed if the sums that are compared have so many of its molecules together."""
_SIZING_GENES = 2000
_UNLABELLED = ("", "nan", "na", "<na>")


@dataclass(frozen=True)
class Pseudobulk:
    """`values` is genes x the sums that are used, and `metadata` has a row for each sample.

    `sums` has the cell_type, sample, cells and molecules of every sum, and whether it is used.
    `depth` is the cells' common depth. `paired` is the column of obs that held several samples.
    """

    values: pd.DataFrame
    sums: pd.DataFrame
    metadata: pd.DataFrame
    depth: float
    paired: str | None

    @property
    def used(self) -> pd.DataFrame:
        return self.sums[self.sums["used"]].set_axis(self.values.columns)


def in_type(cell_type: str, name: str) -> str:
    """The name of a sample or a group within a cell type."""
    return f"{cell_type}: {name}"


def require_counts(cells: Cells, layer: str | None) -> Counts:
    if counts := find_counts(cells, layer):
        return counts
    raise InputError(
        f"Found no counts{f' in {layer!r}' if layer else ''}, and no normalised values from which "
        "they follow. Scaled or batch-corrected values cannot be summed. Name the counts in "
        f"`layer`, or save the file with them. It has: {examples(cells.matrices, 10)}."
    )


def sum_cells(
    counts: Counts,
    obs: pd.DataFrame,
    sample: str | None,
    cell_type: str | None,
    factors: Sequence[str],
    min_cells: int,
    steps: Steps,
) -> Pseudobulk:
    """Sum the counts of each sample's cells of each type.

    `factors` are the columns of obs that make the conditions. A `sample` whose cells are of several
    conditions, as a donor's may be, is split by them.
    """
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
    steps.add("read", f"{counts.origin}; {len(obs)} cells in {len(names)} sums")
    text = f"The values are {counts.origin}, with a median of {np.median(depths):.0f} in a cell."
    steps.check("scale", text)
    depth = common_depth(depths)
    if shallow := is_shallow(depths, depth).sum():
        text = f"{shallow} cells have under {depth / 4:.0f} molecules, and get no activities."
        steps.check("cells", text, ok=False)
    metadata = _shared_labels(obs[labelled], samples).drop(columns="cell_type", errors="ignore")
    return Pseudobulk(values, sums, metadata, depth, sample if split else None)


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
    totals = np.zeros((places.max() + 1, len(counts.matrix.var)))
    depths, at = [], 0
    for rows in counts.chunks():
        here = places[at : (at := at + rows.shape[0])]
        cells = np.flatnonzero(here >= 0)
        present, among = np.unique(here[cells], return_inverse=True)
        members = sparse.csr_array((np.ones(len(cells)), (among, cells)), (len(present), len(here)))
        totals[present] += (members @ rows).toarray()
        depths.append(depths_of(rows))
    return totals, np.concatenate(depths)


def _shared_labels(obs: pd.DataFrame, samples: pd.Series) -> pd.DataFrame:
    """For each sample, its name and the columns of obs in which all cells of a sample agree."""
    names, first, members = np.unique(samples.to_numpy(str), return_index=True, return_inverse=True)
    shared = {"title": names}
    for name, column in obs.items():
        codes = pd.factorize(column)[0]
        if (codes == codes[first][members]).all():
            shared[str(name)] = _texts(column.iloc[first]).to_numpy()
    return pd.DataFrame(shared, pd.Index(names, object), dtype=object)


def with_usual_blocks(pseudobulk: Pseudobulk, factors: Sequence[str], steps: Steps) -> pd.DataFrame:
    """The samples' labels, for a design that does not say what to adjust for.

    Samples that were split from one donor are paired, whatever that column is called. Joining
    files leaves a column `batch`, which is no block if it is only another name for the condition.
    """
    labels, paired = pseudobulk.metadata, pseudobulk.paired
    if paired and not is_block(paired):
        labels = labels.assign(pair=labels[paired])
    for name in [name for name in labels if is_block(name) and factors and name not in factors]:
        kinds = {
            len(labels[list(c)].drop_duplicates()) for c in ([name], factors, [name, *factors])
        }
        if len(kinds) == 1 and 1 < kinds.pop() < len(labels):
            text = f"Each condition has a {name!r} of its own, so its effect may be in the results."
            steps.check("blocks", text, ok=False)
            labels = labels.drop(columns=name)
    return labels


def ratios_by_type(
    pseudobulk: Pseudobulk,
    design: pd.DataFrame,
    options: Preprocessing,
    steps: Steps,
) -> Preprocessed:
    """Preprocess each type as a study of its own, and put the results side by side."""
    normalise = options.normalise
    asked = Normalisation(loess=bool(normalise.loess), quantile=bool(normalise.quantile))
    # A small sum is no failed library.
    options = Preprocessing(scale="log2", check_samples=False, normalise=asked)
    results, faults = {}, []
    for cell_type, sums in pseudobulk.used.groupby("cell_type"):
        own = design[design["sample"].isin(sums["sample"])]
        own = own[own["reference"].isin(own["group"])]
        own = own[own["reference"].isin(own["reference"][own["group"] != own["reference"]])]
        own = _renamed(own, lambda name, within=cell_type: in_type(within, name))
        try:
            if own.empty:
                raise InputError("it lacks either the control or any other condition.")
            values = pseudobulk.values[own["sample"].tolist()]
            levels = sum_levels(values, normalise)
            results[cell_type] = preprocess(levels, own, None, options, from_arrays=True)
        except InputError as error:
            faults.append(f"The conditions are not compared in {cell_type}: {error}")
    if not results:
        raise InputError(" ".join(faults[:3]))
    for fault in faults:
        steps.check("cell types", fault, ok=False)

    def joined(name: str) -> pd.DataFrame:
        tables = [getattr(result, name) for result in results.values()]
        return pd.concat(tables, axis=1).sort_index().rename_axis("gene")

    ratios = joined("log_ratios")
    sizes = examples((f"{name} {len(result.log_ratios)}" for name, result in results.items()), 50)
    steps.add(
        "log ratios", f"within each type, of the genes that it expresses: {sizes}", len(ratios)
    )
    designs = pd.concat({name: r.design for name, r in results.items()}, names=["cell_type", None])
    columns = pd.concat(
        result.columns.assign(condition=[in_type(name, c) for c in result.columns["condition"]])
        for name, result in results.items()
    )
    design = designs.reset_index(level=0).reset_index(drop=True)
    # For the figures of quality, which show all types together.
    after = sum_levels(pseudobulk.values[design["sample"].tolist()], normalise)
    before = np.log2(pseudobulk.values.loc[after.index, after.columns] + 1)
    return Preprocessed(ratios, columns, steps, joined("replicates"), design, before, after)


def each_type(
    replicates: pd.DataFrame, design: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Take `ratios_by_type` apart: each type with its replicates and design, under plain names."""
    for cell_type, own in design.groupby("cell_type", sort=False):
        values = replicates[own["sample"].tolist()].dropna(how="all")
        prefix = in_type(str(cell_type), "")
        own = _renamed(own.drop(columns="cell_type"), lambda name, p=prefix: name.removeprefix(p))
        yield str(cell_type), values.set_axis(own["sample"].tolist(), axis=1), own


def _renamed(design: pd.DataFrame, rename: Callable[..., str]) -> pd.DataFrame:
    names = {column: design[column].map(rename) for column in ("sample", "group", "reference")}
    return design.assign(**names).reset_index(drop=True)


def type_design(sums: pd.DataFrame) -> pd.DataFrame:
    """The design that compares types: a type is a condition, and each sample a block."""
    used = sums[sums["used"]].reset_index(drop=True)
    types = used["cell_type"]
    names = list(map(in_type, types, used["sample"]))
    columns = {"sample": names, "condition": types, "time": np.nan, "group": types}
    return pd.DataFrame(columns | {f"{ADJUST}donor": used["sample"]})


def by_gene(pseudobulk: Pseudobulk, genes: pd.Series | None) -> Pseudobulk:
    """Add up the rows of one gene, and drop those of none. `genes` names the gene of each id."""
    values = pseudobulk.values
    names = values.index if genes is None else values.index.map(genes)
    single = [isinstance(name, str) and name != "" and "///" not in name for name in names]
    summed = values[single].groupby(names[single]).sum().rename_axis("gene")
    summed.attrs = values.attrs
    return replace(pseudobulk, values=summed)


def sum_levels(sums: pd.DataFrame, options: Normalisation) -> pd.DataFrame:
    """Log2 levels of the expressed genes, whose expected values do not follow a sum's size.

    Sums differ in size far more than bulk libraries do, and the log of a small count is biased.
    So, as in `cell_levels`, a level adds up the chances to see the gene in subsamples, the largest
    of which has the size of the smallest sum. Genes are chosen by their total, which favours none
    of the sums.
    """
    least = LEAST_TOTAL if options.min_level is None else options.min_level
    sums = sums[sums.sum(axis=1) >= least]
    if sums.empty:
        raise InputError(f"No gene has {least:g} molecules in all.")
    counts = sums.to_numpy(float)
    sizes = _sizes(counts) if options.library_size else np.ones(1)
    return pd.DataFrame(_levels(counts, sizes), sums.index, sums.columns)


def _levels(counts: Floats, sizes: Floats) -> Floats:
    kept, levels = np.minimum(sizes.min() / sizes, 1 - 1e-12), np.zeros(counts.shape)
    for step in range(int(np.log(counts.max() + 1) / np.log(4)) + 4):
        levels -= 2 * np.expm1(counts * np.log1p(-kept / 4**step))
    return levels


def _sizes(counts: Floats) -> Floats:
    """The sizes at which the best counted genes have the same mean level in every sum.

    A few abundant genes move a total, and small sums have too many zeros for a median of ratios.
    """
    totals = counts.sum(axis=1)
    best = counts[totals >= np.sort(totals)[-_SIZING_GENES:][0]]
    sizes = np.maximum(best.sum(axis=0), 1)
    for _ in range(4):
        levels = _levels(best, sizes)
        means, slope = levels.mean(axis=0), np.mean(1 - 2**-levels)
        sizes *= 2 ** np.clip((means - means.mean()) / slope, -2, 2)
    return sizes


def ratios_between_types(levels: pd.DataFrame, sums: pd.DataFrame, steps: Steps) -> Ratios:
    """Each type against the mean of the others, for a study without conditions."""
    means = group_means(levels, type_design(sums))
    if (n_types := means.shape[1]) < 2:
        raise InputError("With one cell type and no `control`, there is nothing to compare.")
    ratios = means.sub(means.mean(axis=1), axis=0) * n_types / (n_types - 1)
    steps.add("log ratios", f"each of {n_types} types against the others", len(ratios))
    columns = pd.DataFrame({"column": means.columns, "condition": means.columns, "time": np.nan})
    return Ratios(ratios, columns, steps)
