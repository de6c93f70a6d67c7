"""The content of a file, packed or not, within the size limits."""

import bz2
import io
import lzma
import re
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from isal import igzip, isal_zlib

from nca_core import limits
from nca_core.errors import InputError
from nca_core.io.cell_files import is_r_file

GZIP = b"\x1f\x8b"
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 1 << 20
_SAMPLE = 1 << 14


class _Packing(NamedTuple):
    name: str
    start: re.Pattern[bytes]
    open: Callable[[Any], Any]


_PACKINGS = [
    _Packing("gzip", re.compile(GZIP), igzip.open),
    _Packing("bzip2", re.compile(rb"BZh\d1AY&SY"), bz2.open),
    _Packing("xz", re.compile(rb"\xfd7zXZ\0"), lzma.open),
]


def read_blocks(
    path: str | Path, block_size: int = _BLOCK, limited: bool = True
) -> Generator[bytes, None, None]:
    """Yield the unpacked content, and stop with an InputError as soon as it passes a limit."""
    size = lines = separators = line_length = 0
    packing, is_text = None, True
    try:
        if limited:
            limits.FILE_BYTES.check(Path(path).stat().st_size, path)
        with Path(path).open("rb") as file:
            packing = next((it for it in _PACKINGS if it.start.match(file.peek(10))), None)
            stream = packing.open(file) if packing else file
            while block := stream.read(block_size):
                is_text = is_text and not (size == 0 and is_r_file(block))
                size += len(block)
                ends = count_lines(block) or block.count(b"\r")
                lines += ends
                separators += max(block.count(mark, 0, _SAMPLE) for mark in b"\t,;")
                line_length = 0 if ends else line_length + len(block)
                if limited:
                    limits.FILE_BYTES.check(size, path)
                if limited and is_text:
                    limits.LINES.check(lines, path)
                    limits.LINE_BYTES.check(line_length, path)
                    # An estimate, to stop early. The table's reader makes the exact count.
                    limits.MATRIX_CELLS.check(separators * (_BLOCK // _SAMPLE) * 9 // 10, path)
                yield block
    except (OSError, EOFError, lzma.LZMAError, isal_zlib.IsalError) as error:  # type: ignore[misc]
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {path}: {reason}.") from None
        kind = f"{packing.name} file" if packing else "file"
        raise InputError(f"{path} is a cut-off or damaged {kind}. Get it again.") from None


def count_lines(data: bytes | memoryview) -> int:
    """The number of line feeds. NumPy counts them ten times as fast as `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    parts = (codes[at : at + _BLOCK] for at in range(0, len(codes), _BLOCK))
    return sum(int(np.count_nonzero(part == ord("\n"))) for part in parts)


def read_bytes(path: str | Path) -> bytes:
    """The unpacked content, which is neither empty nor a web page."""
    content = io.BytesIO()
    blocks = read_blocks(path)
    for block in blocks:
        content.write(block)
        if content.tell() > 64 * _BLOCK and content.tell() > 20 * Path(path).stat().st_size:
            # Packed this tightly, it may be a bomb: measure the rest before holding any of it.
            for _ in blocks:
                pass
            content = io.BytesIO()
            content.writelines(read_blocks(path))
    data = content.getvalue()
    check_start(data, path)
    return data


def check_start(data: bytes, name: object) -> None:
    """Refuse content that is empty or a web page."""
    if not data or data.isspace():
        raise InputError(f"{name} is empty.")
    start = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith(
        (b"<!doctype", b"<html", b"<head", b"<body", b"<script", b"<?xml", b"<!--")
    ):
        raise InputError(
            f"{name} is a web page, not data: perhaps an error page, a sign-in or a bot challenge."
        )


def plain_lines(data: bytes) -> bytes:
    """Drop the byte-order mark, and end every line with a line feed."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def as_utf8(data: bytes, name: object) -> bytes:
    """Text in UTF-8, Excel's "Unicode text" or Windows' CSV, as UTF-8 with plain lines."""
    from charset_normalizer import from_bytes

    # Ids look like noise to a judge of language, so it gets nothing to judge: the first that fits.
    text = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=1e3,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise InputError(f"{name} is not text in a known encoding. Save it as CSV UTF-8 or xlsx.")
    return plain_lines(str(text).encode())


def read_text(path: str | Path) -> str:
    return as_utf8(read_bytes(path), path).decode()
