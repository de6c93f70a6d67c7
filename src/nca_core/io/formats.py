"""What a file is, by its first bytes, so that nothing but a table is parsed as one."""

import re
from contextlib import closing
from pathlib import Path

from nca_core.errors import InputError, examples
from nca_core.io.cell_files import is_r_file
from nca_core.io.unpack import read_blocks

_PER_SAMPLE = "give a file for each sample, as in `files: counts/*.txt.gz`"
_UNPACK = f"Unpack it, and give the table that it holds, or {_PER_SAMPLE}."
_QUANTIFY = f"Count the reads of each gene first, with salmon or featureCounts; then {_PER_SAMPLE}."
_EXPORT = "Give the data as CSV, TSV or xlsx."
# Each kind's first bytes, its description and what to do instead.
_KINDS = [
    (
        rb"\x89HDF\r\n\x1a\n",
        "an HDF5 file",
        "Cell Ranger's .h5 and AnnData's .h5ad are read as single cells, by `nca_core.fit_cells` "
        "or as a dataset's `table:`, and not packed. Of kallisto's files, give abundance.tsv. "
        "Convert a loom or h5Seurat file to .h5ad.",
    ),
    (
        rb"(?i:%%?MatrixMarket)",
        "a Matrix Market file, whose genes and cells are named in other files",
        "Give the folder that holds it, with its features.tsv and barcodes.tsv.",
    ),
    (
        rb"BAM\x01|CRAM[\x01-\x04]|@(HD\tVN|SQ\tSN):",
        "a file of aligned reads",
        _QUANTIFY,
    ),
    (
        rb"@.+\r?\n[ACGTN]+\r?\n\+|>.+\r?\n[A-Za-z]{20,}\r?\n|NCBI\.sra",
        "a file of sequences",
        _QUANTIFY,
    ),
    (
        rb"\[CEL\]|@\0\0\0\x04\0\0\0|;\x01\0\0\0\x01|IDAT[\x01\x03]\0",
        "one array's raw file (CEL or IDAT)",
        "Give the series' normalised table, or its accession as `geo:`.",
    ),
    (
        rb"(#.*\n)*([^\t\n]+\t){3}\d+\t\d+\t[^\t\n]+\t[-+.]\t[.012]\t(gene_id \"|ID=)",
        "a genome's annotation (GTF or GFF)",
        "For `transcripts:`, give a table of two columns: each transcript and its gene.",
    ),
    (rb"(?s:.{257})ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", "a 7z, RAR or Zstandard file", _UNPACK),
    (rb"PAR1\x15|ARROW1\0|FEA1\0", "a Parquet or Feather file", _EXPORT),
    (rb"\x93NUMPY|\x80[\x02-\x05]", "a NumPy or pickle file", _EXPORT),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _EXPORT),
    (rb"%PDF-|\x89PNG|\xff\xd8\xff", "a PDF or a picture", _EXPORT),
    (rb"\x1f\x8b\x08", "a gzip file that was packed again", "Unpack it once."),
]
_HEAD = 1 << 13


def first_bytes(path: str | Path) -> bytes:
    """The start of a file, unpacked. A pipe gives none, as it can be read only once."""
    if not Path(path).is_file():
        return b""
    with closing(read_blocks(path, _HEAD, limited=False)) as blocks:
        return next(blocks, b"")


def require_table(path: str | Path) -> None:
    """Refuse a folder or a file of another kind, however large it is, by saying what it is."""
    if Path(path).is_dir():
        inside = examples(sorted(entry.name for entry in Path(path).iterdir()), 4) or "nothing"
        raise InputError(
            f"{path} is a folder, not a table. It holds {inside}. Name the table in it, or give a "
            "file for each sample, as in `files: quants/*/quant.sf`. A Cell Ranger folder holds "
            "matrix.mtx, features.tsv and barcodes.tsv, and is read as single cells."
        )
    refuse_other_kinds(first_bytes(path), path)


def refuse_other_kinds(data: bytes, name: object) -> None:
    head = data[:_HEAD]
    if is_r_file(head):
        raise InputError(f"{name} is a file of R objects. Save the table with write.csv().")
    for start, description, advice in _KINDS:
        if re.match(start, head):
            raise InputError(f"{name} is not a table, but {description}. {advice}")
