"""One table from a study's files, read one at a time, so that memory follows the result."""

import logging
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from nca_core import limits
from nca_core.arrays import Floats
from nca_core.errors import InputError, examples, naming
from nca_core.io.cell_files import is_r_file
from nca_core.io.formats import require_table
from nca_core.io.gene_columns import GeneNames
from nca_core.io.grid import Grid, find_grid
from nca_core.io.joined_tables import join_tables
from nca_core.io.listed import Listed
from nca_core.io.quantified import Quantified, program_of, read_quantified
from nca_core.io.sample_files import listed_names
from nca_core.io.unpack import read_bytes

logger = logging.getLogger(__name__)

Relabel = Callable[[pd.DataFrame], pd.DataFrame]
"""Gives a table's rows the ids of their genes, and leaves out those that have none."""

# TPM add up to a million, but for rounding.
_LEAST_TPM = 0.99e6
_MOST_READS_LOST = 0.1


def join_files(
    files: Mapping[str, Path],
    samples: pd.DataFrame | None = None,
    id_column: str | None = None,
    column: str | None = None,
    lengths: bool = True,
    to_genes: Relabel = lambda table: table,
) -> pd.DataFrame:
    """Rows x samples, from a program's file for each sample, or from tables of any samples.

    A file of one sample takes its name from `files`; other tables keep their columns' names, which
    the sheet `samples` helps to find. `column` is the one to take from each file, or STAR's strand.
    With `lengths`, estimated counts allow for effective lengths: see `_length_scaled`.
    """
    ids = None if samples is None else sheet_ids(files, samples)
    named = dict(zip(ids or files, files.values(), strict=True))
    table = _join(named, samples, id_column, column, lengths, to_genes)
    if ids and ids[0] in table:
        note = f"The files go by the sheet's ids in their names: {next(iter(files))} is {ids[0]}."
        table.attrs["notes"] = [*table.attrs["notes"], note]
    return table


def sheet_ids(files: Mapping[str, Path], sheet: pd.DataFrame) -> list[str] | None:
    """What the sheet calls each file, if not by its sample's name."""
    listed = Listed(sheet)
    if len(known := listed.among(list(files))) >= min(len(files), len(sheet)):
        return None
    paths = all(isinstance(path, Path) for path in files.values())
    found = listed_names(files, sheet) if paths else None
    return found or (None if known else listed.within(list(files)))


def _join(
    files: Mapping[str, Path],
    samples: pd.DataFrame | None,
    id_column: str | None,
    column: str | None,
    lengths: bool,
    to_genes: Relabel,
) -> pd.DataFrame:
    first = next(iter(files.values()))
    program = None if is_r_file(first) else program_of(_grid(first))
    if program is None:
        return to_genes(join_tables(files, samples, id_column, column))
    if id_column is not None or (column is not None and program != "STAR"):
        raise InputError(
            f"{first} is a file of {program}'s, whose ids and counts are known. Remove "
            f"`{'column' if id_column is None else 'id_column'}`."
        )
    try:
        return _join_samples(files, program, column, lengths, to_genes, stated=column is not None)
    except _StrandsDiffer as error:
        logger.warning("%s So all are counted on both strands, which suits any library.", error)
        return _join_samples(files, program, "unstranded", lengths, to_genes, stated=False)


class _StrandsDiffer(Exception):
    pass


def _grid(path: Path) -> Grid:
    require_table(path)
    return find_grid(read_bytes(path), path, matrix=True)


def _each_sample(
    files: Mapping[str, Path], program: str, strand: str | None
) -> Iterator[tuple[Quantified, Any]]:
    """Each file, and the positions of its rows in the order of the first file's."""
    first, origin = None, next(iter(files.values()))
    for path in files.values():
        if program_of(grid := _grid(path)) != program:
            raise InputError(
                f"{path} is not laid out like {origin}, which is a file of {program}'s. Give "
                "`files` a pattern that matches the files of one program only."
            )
        sample = read_quantified(grid, strand)
        first = first or sample
        if sample.strand != first.strand:
            raise _StrandsDiffer(
                f"The reads of {origin} are {first.strand}, but those of {path} {sample.strand}."
            )
        if sample.tpm is not None and 0 < (total := sample.tpm.sum()) < _LEAST_TPM:
            logger.warning("%s may be cut off or filtered: its TPM add up to %.0f.", path, total)
        same = sample.ids.equals(first.ids)
        yield sample, slice(None) if same else _order(sample, first, path, origin)


def _order(sample: Quantified, first: Quantified, path: Path, origin: Path) -> Any:
    rows = pc.index_in(first.ids, sample.ids)
    if rows.null_count or not len(sample.ids) == len(first.ids) == len(rows.unique()):
        odd = set(first.ids.to_pylist()).symmetric_difference(sample.ids.to_pylist())
        such = f" Only one of them has {examples(sorted(odd), 3)}." if odd else ""
        raise InputError(
            f"{path} has {len(sample.ids):,} rows and {origin} has {len(first.ids):,}, and they "
            f"are not the same ones.{such} A file may be cut off, or the samples were counted "
            "with different annotations: count them all with one."
        )
    return rows.to_numpy()


def _join_samples(
    files: Mapping[str, Path],
    program: str,
    strand: str | None,
    lengths: bool,
    to_genes: Relabel,
    stated: bool,
) -> pd.DataFrame:
    samples = _each_sample(files, program, strand)
    first, everything = next(samples)
    with naming(next(iter(files.values()))):
        rows = to_genes(_numbered_rows(first))
    codes, genes = pd.factorize(rows.index, sort=True)
    # Rows without a gene are summed too, into a last one that is dropped.
    gene_of = np.full(len(first.ids), len(genes))
    gene_of[rows["row"].to_numpy()] = codes
    limits.MATRIX_CELLS.check(len(genes) * len(files), f"The table of {len(files):,} files")

    def summed(amounts: Floats) -> Floats:
        return np.bincount(gene_of, amounts, len(genes) + 1)[:-1].astype(float, copy=False)

    values, reads, lost = np.empty((len(files), len(genes))), np.empty(len(files)), 0.0
    typical = _MeanLength(len(genes))
    for at, (sample, order) in enumerate(chain([(first, everything)], samples)):
        values[at] = summed(sample.counts[order])
        reads[at] = values[at].sum()
        lost = max(lost, 1 - reads[at] / total if (total := sample.counts.sum()) else 0)
        if lengths and sample.tpm is not None and sample.length is not None:
            values[at] = summed(sample.tpm[order])
            typical.add(summed((sample.tpm * sample.length)[order]), values[at])
    notes = [f"Each sample's file was read in {program}'s format."]
    notes += rows.attrs.get("notes") or [f"The rows, such as {genes[0]}, were taken to be genes."]
    if lost > _MOST_READS_LOST:
        logger.warning(
            "Up to %.0f%% of a sample's reads are of transcripts with no known gene, and are left "
            "out. Give the table of the annotation that was used, as `transcripts:`.",
            100 * lost,
        )
    if first.strand:
        why = "as stated" if stated else "which is what the counts show"
        notes.append(f"The libraries were read as {first.strand}, {why}.")
    if lengths and first.tpm is not None:
        _length_scaled(values, typical.mean(), reads, list(files.values()))
        notes.append(
            "The counts allow for differences in effective length between samples, as tximport's "
            "lengthScaledTPM does. For libraries of 3' ends, set `lengths: false`."
        )
    table = pd.DataFrame(values.T, genes.rename("gene"), list(files), copy=False)
    table.attrs = rows.attrs | {"notes": notes}
    # Two bare columns may also hold another program's normalised values.
    if program != "HTSeq" or not (first.counts % 1).any():
        table.attrs["scale"] = "counts"
    return table


def _numbered_rows(sample: Quantified) -> pd.DataFrame:
    """A table of row numbers, with what the file says of its ids, as `read_expression` gives it."""
    ids = pd.Index(sample.ids.to_pandas(deduplicate_objects=False), name=sample.heading)
    rows = pd.DataFrame({"row": np.arange(len(ids))}, ids)
    for key, heading, texts in (
        ("gene_ids", "gene_id", sample.genes),
        ("gene_names", "gene_name", sample.names),
    ):
        if texts is not None:
            rows.attrs[key] = GeneNames.of(ids, texts, heading)
    return rows


class _MeanLength:
    """Each gene's effective length, averaged over samples without holding one for each.

    In a sample it is the mean of the transcripts' lengths, weighted by their abundance. Where the
    gene has no abundance, it is the geometric mean over the other samples.
    """

    def __init__(self, n_genes: int) -> None:
        self.n_samples = 0
        self.seen, self.total, self.log_total = np.zeros((3, n_genes))

    def add(self, weighted: Floats, abundance: Floats) -> None:
        seen = weighted > 0
        length = weighted[seen] / abundance[seen]
        self.n_samples += 1
        self.seen += seen
        self.total[seen] += length
        self.log_total[seen] += np.log(length)

    def mean(self) -> Floats:
        filled = np.exp(self.log_total / np.maximum(self.seen, 1))
        return (self.total + (self.n_samples - self.seen) * filled) / self.n_samples


def _length_scaled(abundance: Floats, length: Floats, reads: Floats, paths: list[Path]) -> None:
    """Turn samples x genes of TPM into counts, in place (Soneson, Love and Robinson 2015).

    A count is the abundance times the gene's mean length, scaled so that each sample keeps its
    number of reads. A switch to a longer isoform then does not look like more of the gene.
    """
    abundance *= length
    totals = abundance.sum(axis=1)
    if (unscalable := (totals == 0) & (reads > 0)).any():
        raise InputError(
            f"{paths[unscalable.argmax()]} has reads, but its TPM are all 0. To use the counts "
            "as they are, set `lengths: false`."
        )
    abundance *= np.divide(reads, totals, out=np.zeros_like(reads), where=totals > 0)[:, None]
