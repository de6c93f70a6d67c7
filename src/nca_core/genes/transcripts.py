"""Rows that are transcripts or proteins, under the ids of their genes."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.errors import InputError, Unavailable, examples
from nca_core.io.catalogue import derived, fetch
from nca_core.io.formats import first_bytes
from nca_core.io.gene_columns import GeneNames, mostly
from nca_core.io.sample_files import SampleFiles, read_sample_files
from nca_core.io.tables import read_table
from nca_core.io.text import header_key, is_transcript_header
from nca_core.provenance import checksum

GeneMap: TypeAlias = str | Path | pd.DataFrame | pd.Series | Mapping[str, str]

_SOURCES = {"human_transcripts": r"ENST\d{11}", "mouse_transcripts": r"ENSMUST\d{11}"}
_TRANSCRIPT = r"^(ENS[A-Z]*T\d{11}|[NX][MR]_\d+|FBtr\d+|uc\d{3}[a-z]{3}\.\d)"
# UniProt's accessions, alone or as in a FASTA file, and Ensembl's and RefSeq's proteins.
_PROTEIN = (
    r"^((sp|tr)\|)?([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2}|ENS[A-Z]*P\d{11}"
    r"|[NX]P_\d+)($|[-.;|])"
)
# GENCODE's FASTA files name a transcript by its id, its gene's and more.
_GENCODE = r"^ENS[A-Z]*T\d{11}[^|]*\|(?P<gene>ENS[A-Z]*G\d{11})"
_NO_SOURCES: Mapping[str, Any] = MappingProxyType({})


def read_gene_files(
    files: SampleFiles,
    samples: pd.DataFrame | None = None,
    transcripts: GeneMap | None = None,
    id_column: str | None = None,
    column: str | None = None,
    lengths: bool = True,
    keep: Iterable[pd.Index] = (),
    sources: Mapping[str, Any] = _NO_SOURCES,
) -> pd.DataFrame:
    """Genes x samples from several files. A sample's transcripts are summed as its file is read."""
    to_genes = partial(gene_level, transcripts=transcripts, keep=keep, sources=sources)
    options = {"samples": samples, "id_column": id_column, "column": column, "lengths": lengths}
    return read_sample_files(files, to_genes=to_genes, **options)


def gene_level(
    table: pd.DataFrame,
    transcripts: GeneMap | None = None,
    keep: Iterable[pd.Index] = (),
    sources: Mapping[str, Any] = _NO_SOURCES,
) -> pd.DataFrame:
    """The table with each transcript or protein under its gene's id; any other table as it is.

    A gene's rows repeat its id, as only their scale can say whether to sum them. Rows of no known
    gene are left out. The genes come from `transcripts`, else from a column of the table's file,
    from the ids themselves, or from Ensembl's table, whose file `sources` may give. Ids that are
    among the targets in `keep` stay.
    """
    some = _texts(table.index[:: max(1, len(table) // 2000)])
    proteins = mostly(some, _PROTEIN)
    known = proteins or mostly(some, _TRANSCRIPT)
    beside = [table.attrs[role] for role in ("gene_ids", "gene_names") if table.attrs.get(role)]
    suspected = known or (beside and is_transcript_header(str(table.index.name)))
    if transcripts is None and (
        not suspected or any(2 * own.isin(table.index).sum() > len(own) for own in keep)
    ):
        return table
    ids = _texts(table.index)
    if transcripts is not None:
        genes, origin = _stated_genes(ids, transcripts)
    elif found := _genes_beside(ids, beside):
        genes, origin = found
    elif mostly(ids, _GENCODE):
        genes, origin = pc.struct_field(pc.extract_regex(ids, _GENCODE), 0), "their own names"
    elif source := next((name for name, ours in _SOURCES.items() if mostly(ids, ours)), None):
        genes, origin = _ensembl_genes(ids, source, sources), "Ensembl's table"
    elif proteins or not known:
        return table
    else:
        genes, origin = pa.nulls(len(ids), pa.string()), "the data"
    noun = "proteins" if proteins else "transcripts"
    if not _covers(genes):
        lacking = ids.filter(genes.is_null())
        raise InputError(
            f"The rows are {noun}, and {origin} gives no gene for {len(lacking):,} of the "
            f"{len(ids):,}, such as {examples(lacking[:3].to_pylist())}. Give a table of two "
            "columns, each of these ids and its gene, as `transcripts:`."
        )
    return _relabelled(table, genes, noun, origin)


def sources_needed(path: str | Path) -> list[str]:
    """The public tables that this file's rows may need, going by its first lines."""
    start = first_bytes(path).decode(errors="replace")
    if re.search(r"ENS[A-Z]*G\d{11}", start):
        return []
    return [name for name, ours in _SOURCES.items() if re.search(ours, start)]


def _texts(ids: pd.Index) -> pa.Array:
    return pa.array(ids.astype(str).to_numpy(object), pa.string())


def _covers(genes: pa.Array) -> bool:
    return bool(2 * genes.null_count < len(genes))


def _genes_beside(ids: pa.Array, columns: list[Mapping[str, str]]) -> tuple[pa.Array, str] | None:
    """By the first of the file's columns that has most rows' genes, and no other accessions."""
    for column in columns:
        genes = pa.array(map(column.get, ids.to_pylist()), pa.string())
        if _covers(genes) and not mostly(genes.drop_null(), f"{_TRANSCRIPT}|{_PROTEIN}"):
            return genes, f"the column {getattr(column, 'heading', 'of names')}"
    return None


def _unversioned(ids: pa.Array) -> pa.Array:
    """Without what follows an accession. In other ids, such as AT1G01010.2, that is the isoform."""
    accession = r"^(ENS[A-Z]*[TP]\d{11}|[NX][MRP]_\d+)[._|].*$"
    return pc.replace_substring_regex(ids, accession, r"\1")


def _looked_up(ids: pa.Array, keys: pa.Array, genes: pa.Array) -> pa.Array:
    """Each id's gene: under its exact spelling if possible, or else under any version."""
    rows = pc.index_in(ids, keys)
    if rows.null_count:
        rows = pc.coalesce(rows, pc.index_in(_unversioned(ids), _unversioned(keys)))
    return genes.take(rows)


def _stated_genes(ids: pa.Array, given: GeneMap) -> tuple[pa.Array, str]:
    """By the user's table, whose columns may stand in any order, under any names or none."""
    name = str(given) if isinstance(given, str | Path) else "`transcripts`"
    if isinstance(given, str | Path):
        cells = read_table(given, header=False)
        headings = cells.iloc[0].tolist()
    else:
        cells = given if isinstance(given, pd.DataFrame) else pd.Series(given).to_frame()
        cells = cells if isinstance(cells.index, pd.RangeIndex) else cells.reset_index()
        headings = list(map(str, cells.columns))
    columns = [pa.array(it.astype("string").fillna(""), pa.string()) for _, it in cells.items()]
    spread = ids[:: max(1, len(ids) // 2000)]
    key = int(np.argmin([_looked_up(spread, it, it).null_count for it in columns]))
    # Row numbers and transcripts' names have a value of their own in each row; genes have not.
    others = sorted(
        (at for at in range(len(columns)) if at != key),
        key=lambda at: (
            not re.search("gene(stable)?(id)?$|symbol", header_key(headings[at])),
            not re.search("gene", headings[at], re.IGNORECASE),
            len(columns[at].unique()) == len(cells),
        ),
    )
    if not others:
        raise InputError(f"{name} needs two columns: each transcript, and its gene.")
    pairs = pa.table({"id": columns[key], "gene": columns[others[0]]})
    pairs = pairs.filter(~pc.field("gene").isin(["", "NA", "-"]))
    pairs = pairs.group_by(["id", "gene"], use_threads=False).aggregate([])
    keys, genes = (pairs[role].combine_chunks() for role in ("id", "gene"))
    counts = keys.filter(pc.is_in(keys, ids)).value_counts()
    if len(torn := counts.field("values").filter(pc.greater(counts.field("counts"), 1))):
        raise InputError(f"{name} gives more than one gene for {examples(torn.to_pylist())}.")
    return _looked_up(ids, keys, genes), Path(name).name


def _ensembl_genes(ids: pa.Array, source: str, sources: Mapping[str, Any]) -> pa.Array:
    try:
        path = Path(sources[source]) if source in sources else fetch(source, attempts=2, timeout=10)
    except Unavailable as error:
        raise InputError(
            f"The rows are transcripts, such as {ids[0].as_py()}, so a table of their genes is "
            f"needed. Give your own as `transcripts:`, or let Ensembl's be fetched. {error}"
        ) from None

    def build() -> pa.Table:
        pairs = read_table(path)
        return pa.table(
            {name: pa.array(pairs[name], pa.string()) for name in ("enstxp", "ensgene")}
        )

    table = derived(source, [checksum(__file__), checksum(path)], build)
    keys, genes = (column.combine_chunks() for column in table.columns)
    return genes.take(pc.index_in(_unversioned(ids), keys))


def _relabelled(table: pd.DataFrame, genes: pa.Array, noun: str, origin: str) -> pd.DataFrame:
    known = np.asarray(genes.is_valid())
    result = table[known] if genes.null_count else table.copy(deep=False)
    ids, result.index = result.index, pd.Index(genes.drop_null().to_pandas(), name="gene")
    note = (
        f"The rows are {noun}: {len(result):,} were given to their {result.index.nunique():,} "
        f"genes by {origin}"
    )
    note += f", and {genes.null_count:,} with no gene were left out." if genes.null_count else "."
    attrs = {key: it for key, it in table.attrs.items() if key not in ("gene_ids", "gene_names")}
    if table.attrs.get("gene_ids") and (names := table.attrs.get("gene_names")):
        pairs = zip(result.index.tolist(), map(names.get, ids.tolist()), strict=True)
        attrs["gene_names"] = GeneNames(pair for pair in pairs if pair[1])
    result.attrs = attrs | {"notes": [*attrs.get("notes", ()), note]}
    return result
