"""The data frame in one of R's .rda files."""

import bz2
import gzip
import io
import lzma
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from nca_core import limits
from nca_core.errors import InputError

_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}
_NA_INTEGER = np.iinfo(np.int32).min


def read_r_table(path: str | Path) -> pd.DataFrame:
    # Its import prints a line for each optional package that is absent.
    with redirect_stdout(io.StringIO()):
        from rds2py.PyRdaReader import PyRdaParser, PyRdaParserError

    try:
        with Path(path).open("rb") as file, TemporaryDirectory() as folder:
            packing = _PACKED.get(file.peek(2)[:2])
            content = (packing.open(file) if packing else file).read(limits.WORKBOOK_BYTES.most + 1)
            limits.WORKBOOK_BYTES.check(len(content), path)
            if content.startswith(b"RDX2\nX\n"):
                # The parser expects the header of version 3, which also names an encoding.
                content = b"RDX3\nX\n\0\0\0\3" + content[11:19] + b"\0\0\0\5UTF-8" + content[19:]
            Path(folder, "unpacked").write_bytes(content)
            objects = PyRdaParser(str(Path(folder, "unpacked"))).parse()
    except (PyRdaParserError, OSError, EOFError, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or was not written by save()"
        raise InputError(f"Cannot read {path} as R data: {reason}.") from None
    frames = [found for found in objects.values() if "data.frame" in _attribute(found, "class")]
    if len(frames) != 1:
        raise InputError(f"{path} must hold one data frame, but holds {len(frames)}.")
    columns = zip(_attribute(frames[0], "names"), frames[0]["data"], strict=True)
    return pd.DataFrame({name: _values(it) for name, it in columns if it["type"] != "vector"})


def _attribute(r_object: dict[str, Any], name: str) -> list[str]:
    return list(r_object.get("attributes", {}).get(name, {}).get("data", ()))


def _values(column: dict[str, Any]) -> Any:
    values = pd.Series(column["data"])
    if levels := _attribute(column, "levels"):
        return values.map(dict(enumerate(levels, 1)))
    return values.astype("Int64").replace(_NA_INTEGER, None) if values.dtype.kind == "i" else values
