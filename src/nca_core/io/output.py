"""Writing results: whole files or none, with text that stays text."""

import gzip
import logging
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.errors import InputError, examples
from nca_core.io.ownership import Journal, fingerprint, is_there, keep, place_of, places_of
from nca_core.io.text import escape
from nca_core.provenance import checksum

logger = logging.getLogger(__name__)

_CELLS_AT_ONCE = 1 << 18
WRITTEN = ".nca-written"
"""The journal in a folder of results that `-o` names."""
_job: tuple[Journal, tuple[Path, ...]] | None = None


@contextmanager
def journalled(journal: Journal, *folders: Path) -> Iterator[None]:
    """For a job of the workflow: enter in `journal` each file that it writes under `folders`."""
    global _job
    _job = journal, folders
    try:
        yield
    finally:
        _job = None


def _journal_for(path: Path) -> Journal | None:
    return _job[0] if _job and any(map(path.is_relative_to, _job[1])) else None


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the name `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    if journal := _journal_for(path):
        journal.add({str(scratch): None})
    try:
        yield scratch
        if journal:
            _enter(journal, scratch, path)
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def _enter(journal: Journal, scratch: Path, path: Path) -> None:
    """A run clears its way before it starts, so what lies at `path` now has come since."""
    if is_there(path):
        written = {sha for name, sha in journal if sha and name == str(path)}
        if fingerprint(path) not in written:
            logger.warning("%s was in the way, and is now in %s.", path, keep([path]))
    journal.add({str(path): checksum(scratch)})


@contextmanager
def own_folder(
    folder: str | Path, inputs: Iterable[str | Path], clear: bool = True
) -> Iterator[Callable[[str], Path]]:
    """Yield a function from a file's name to the scratch path at which to write it.

    If the block succeeds, those files take their names and, with `clear`, the others that nca wrote
    in the folder go. Inputs stay, and so do files that nca did not write or that were edited since:
    if one is in the way, nothing changes.
    """
    folder, scratch = Path(folder), dict[str, Path]()
    with ExitStack() as stack:

        def path_for(name: str) -> Path:
            scratch[name] = stack.enter_context(whole_file(folder / name))
            return scratch[name]

        yield path_for
        if _journal_for(folder):  # The workflow looks after its own folders.
            return
        journal, needed = Journal(folder / WRITTEN), places_of(inputs)
        ours = _proven(folder, journal)
        taken = [folder / name for name in scratch if is_there(folder / name)]
        if clash := [path for path in taken if place_of(path) in needed]:
            raise InputError(f"The results would replace the input {clash[0]}. Name another place.")
        if clash := [path for path in taken if path.name not in ours]:
            raise InputError(
                f"The results would replace {examples(clash)}, which nca did not write, or which "
                "changed since. Name another place, or move that away."
            )
        journal.add({name: checksum(path) for name, path in scratch.items()})
        for name in ours - scratch.keys() if clear else ():
            if place_of(folder / name) not in needed:
                (folder / name).unlink()


def _proven(folder: Path, journal: Journal) -> set[str]:
    """The names of the folder's files that are as nca wrote them."""
    listed = {(name, sha) for name, sha in journal if sha}
    names = {name for name, _ in listed}
    paths = (path for path in folder.glob("*") if path.name in names)
    return {path.name for path in paths if (path.name, fingerprint(path)) in listed}


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a TSV. A named index becomes the first column; an unnamed one is left out.

    Numbers take the fewest digits that read back exactly. Text that a spreadsheet would run as a
    formula gets an apostrophe, which this package's readers remove. A .gz name means gzip.
    """
    if table.index.name is not None:
        table = table.reset_index(allow_duplicates=True)
    step = max(_CELLS_AT_ONCE // max(table.shape[1], 1), 1)
    runs = [_run(table.iloc[:, columns]) for columns in _runs(table)]
    with (
        whole_file(path) as scratch,
        scratch.open("wb") as file,
        gzip.GzipFile("", "wb", 1, file, mtime=0) if scratch.suffix == ".gz" else file as out,
    ):
        out.write("\t".join(_texts(pd.Series(table.columns)).to_pylist()).encode() + b"\n")
        for start in range(0, len(table) if runs else 0, step):
            fields = [_fields(run[start : start + step]) for run in runs]
            lines = pc.binary_join_element_wise(*fields, "\t")
            out.write(_joined(lines, len(lines), "\n")[0].as_buffer())
            out.write(b"\n")


def _runs(table: pd.DataFrame) -> list[slice]:
    """Neighbouring numeric columns of one type are formatted together, and others one by one."""
    kinds = [dtype.name if _is_plain_number(dtype) else at for at, dtype in enumerate(table.dtypes)]
    ends = np.cumsum([0, *(len(list(run)) for _, run in groupby(kinds))])
    return [slice(start, end) for start, end in pairwise(ends)]


def _is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def _run(columns: pd.DataFrame) -> np.ndarray | pa.Array:
    numeric = _is_plain_number(columns.dtypes.iloc[0])
    return columns.to_numpy() if numeric else _texts(columns.iloc[:, 0])


def _fields(run: np.ndarray | pa.Array) -> pa.Array:
    """Each row's part of a line."""
    if isinstance(run, pa.Array):
        return run
    flat = run.ravel()
    cells = pc.cast(pa.array(flat, from_pandas=True), pa.string()).fill_null("")
    if run.dtype.kind == "f":
        # Arrow writes 1.0 as 1, which would read back as an integer.
        whole = pa.array((flat == np.floor(flat)) & (np.abs(flat) < 1e10))
        pointed = pc.binary_join_element_wise(cells.filter(whole), "0", ".")
        cells = pc.replace_with_mask(cells, whole, pointed) if len(pointed) else cells
    return _joined(cells, run.shape[1], "\t")


def _joined(cells: pa.Array, size: int, separator: str) -> pa.Array:
    offsets = np.arange(0, len(cells) + 1, size, dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, cells), separator)


def _texts(column: pd.Series) -> pa.Array:
    codes, distinct = pd.factorize(column.astype(str).where(column.notna().to_numpy(), ""))
    texts = escape(pa.array(distinct.to_numpy(), pa.string()))
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, '["\t\r\n]'), quoted, texts).take(codes)
