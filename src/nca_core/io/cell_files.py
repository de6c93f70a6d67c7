"""Which paths hold single cells or R objects, by a look at their names and first bytes.

The config asks this, so it imports only the standard library.
"""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from nca_core.errors import InputError, examples

HDF5 = b"\x89HDF\r\n\x1a\n"
UNPACKING_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)
_R_START = re.compile(rb"RD[ABX][23]\n|X\n\0\0\0[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n")
# R writes an object's class last, but its first slot tells: that of a SingleCellExperiment, of a
# Seurat object or of a sparse matrix. Before it stand the header and, in an .rda file, a name.
_R_CELLS = re.compile(
    rb"(RDX.\n)?X\n.{12}(\0\0\0.[^\0]+)?(\0\0\x04\x02\0\0\0\x01.{8}[^\0]+)?"
    rb"\0\x01\x03\x19\0\0\x04\x02\0\0\0\x01.{8}"
    rb"(int_(metadata|elementMetadata|colData)|assays\0\0.\x13|[ip]\0\0\0[\r\xee])",
    re.DOTALL,
)
_MATRIX = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?", re.IGNORECASE)
# Where Cell Ranger and STARsolo put their matrices in a sample's folder, the called cells first.
_PLACES = [
    f"{folder}{name}"
    for state in ("filtered", "raw")
    for folder in ("", "outs/", "count/", "Solo.out/Gene/", "Solo.out/GeneFull/")
    for name in (f"*{state}_feature_bc_matrix.h5", f"*{state}*/*.mtx*", f"{state}_gene*/*/*.mtx*")
]


@contextmanager
def unpacked(path: str | Path, open_gzip: Callable[[Any], Any] = gzip.open) -> Iterator[Any]:
    """A stream of a file's content. GEO gzips R files that R has packed already."""
    openers: dict[bytes, Any] = {b"\x1f\x8b": open_gzip, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
    with ExitStack() as stack:
        stream: Any = stack.enter_context(Path(path).open("rb"))
        for _ in range(2):
            start = stream.peek(8)
            if opener := next((it for key, it in openers.items() if start.startswith(key)), None):
                stream = stack.enter_context(opener(stream))
        yield stream


def is_r_file(source: str | Path | bytes) -> bool:
    """Whether a file, or its first bytes once unpacked, is from R's saveRDS() or save()."""
    return bool(_R_START.match(source if isinstance(source, bytes) else _start(Path(source))))


def holds_cells(path: str | Path) -> bool:
    """Whether a path is one for `open_cells` rather than a table. It need not exist yet."""
    return cell_format(path) is not None


def cell_format(path: str | Path) -> str | None:
    """One of "hdf5", "zarr", "mtx" and "r". A sample's folder has the format of its matrix."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix == ".zarr" or (path / ".zgroup").exists() or (path / "zarr.json").exists():
        return "zarr"
    if path.is_dir():
        return next(map(cell_format, _matrices_in(path)), None)
    start = _start(path)
    if suffix in (".h5ad", ".h5") or start.startswith(HDF5):
        return "hdf5"
    if _MATRIX.fullmatch(path.name):
        return "mtx"
    return "r" if _R_CELLS.match(start) else None


def cell_files(path: str | Path) -> list[Path]:
    """The files that are read for a path. Those of a .mtx are matrix, features and barcodes."""
    path, kind = Path(path), cell_format(path)
    if kind == "zarr":
        return sorted(file for file in path.rglob("*") if file.is_file())
    if path.is_dir() and kind:
        found = _matrices_in(path)
        if len(found) > 1:
            raise InputError(
                f"{path} holds several matrices: {examples(it.relative_to(path) for it in found)}. "
                "Name one, or give one for each sample, as in `files: folder/*_matrix.mtx.gz`."
            )
        path = found[0]
    if kind != "mtx" or not path.exists():
        return [path]
    return [path, _beside(path, "features", "genes"), _beside(path, "barcodes")]


def _matrices_in(folder: Path) -> list[Path]:
    for place in ["*.mtx*", *_PLACES]:
        found = [
            path
            for path in sorted(folder.glob(place))
            if path.is_file() and not path.name.startswith(".")
            if path.suffix == ".h5" or _MATRIX.fullmatch(path.name)
        ]
        # A file that was unpacked beside its archive counts once, and STARsolo's extras not at all.
        found = [path for path in found if path.with_suffix("") not in found]
        if found:
            return [path for path in found if path.name.startswith("matrix.")] or found
    return []


def _beside(matrix: Path, *words: str) -> Path:
    """GEO puts a sample's name around the usual ones, as in GSM1_barcodes.tsv.gz."""
    stem = re.sub(r"(?i)\.mtx(\.gz)?$", "", matrix.name)
    before, found, after = stem.rpartition("matrix")
    places = [(before, after)] if found else [(f"{stem}_", ""), (f"{stem}.", ""), ("", "")]
    names = [
        f"{before}{word}{after}{suffix}"
        for before, after in places
        for word in words
        for suffix in (".tsv", ".tsv.gz", ".txt", ".txt.gz")
    ]
    for name in names:
        if matrix.with_name(name).is_file():
            return matrix.with_name(name)
    raise InputError(f"{matrix} has only numbers. Put its {names[1]} in the same folder.")


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    try:
        with unpacked(path) as stream:
            return stream.read(1024)
    except UNPACKING_ERRORS:  # The file's reader names the damage.
        return b""
