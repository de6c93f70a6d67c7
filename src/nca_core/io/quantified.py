"""One sample's file, as salmon, kallisto, RSEM, STAR or HTSeq writes it."""

import logging
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nca_core import limits
from nca_core.arrays import Floats
from nca_core.errors import InputError, unknown
from nca_core.io.grid import Grid
from nca_core.io.matrix import SUMMARY_ROW
from nca_core.io.numbers import check_points, is_numeral, parse_numbers
from nca_core.io.text import header_key, is_id_header

logger = logging.getLogger(__name__)

STRANDS = ("unstranded", "forward", "reverse")
# A stranded library has about 95% of its reads on one strand, and an unstranded one 50%.
_STRANDED_SHARE = 0.8


class _Layout(NamedTuple):
    """A program's headings: of the ids, and of the counts, TPM and effective length, or strands."""

    program: str
    ids: str
    numbers: tuple[str, str, str]


_LAYOUTS = [
    _Layout("salmon", "name", ("numreads", "tpm", "effectivelength")),
    _Layout("kallisto", "targetid", ("estcounts", "tpm", "efflength")),
    _Layout("RSEM", "transcriptid", ("expectedcount", "tpm", "effectivelength")),
    _Layout("RSEM", "geneid", ("expectedcount", "tpm", "effectivelength")),
    # As the Genomic Data Commons serves STAR's counts.
    _Layout("STAR", "geneid", ("unstranded", "strandedfirst", "strandedsecond")),
]


@dataclass(frozen=True)
class Quantified:
    """`tpm` and `length` are there if the program estimates effective lengths.

    `genes` and `names` are the file's own columns of each transcript's gene and of symbols.
    `strand` is the column that STAR's counts were taken from.
    """

    program: str
    ids: pa.Array
    counts: Floats
    tpm: Floats | None = None
    length: Floats | None = None
    genes: pa.Array | None = None
    names: pa.Array | None = None
    strand: str | None = None
    heading: str = "id"


def program_of(grid: Grid) -> str | None:
    """The program that writes a file like this for each sample, if there is one."""
    if layout := _layout(grid):
        return layout.program
    if grid.header[0] == "N_unmapped" and len(_filled(grid.header)) == 4:
        return "STAR"
    *labels, count = _filled(grid.header)
    headless = len(labels) in (1, 2) and is_numeral(count) and not is_id_header(labels[0])
    if headless and not any(map(is_numeral, labels[1:])):
        return "HTSeq"
    return None


def read_quantified(grid: Grid, strand: str | None = None) -> Quantified:
    """The counts in a file that has a `program_of`. STAR's strand goes by them, unless stated."""
    program, layout = str(program_of(grid)), _layout(grid)
    keys = [header_key(name) for name in grid.header]
    if layout:
        beside: list[str] = ["geneid", "genename"]
        texts = {name: keys.index(name) for name in beside if name in keys and name != layout.ids}
        texts["ids"] = keys.index(layout.ids)
        numbers = [keys.index(name) for name in layout.numbers]
        heading = grid.header[texts["ids"]]
    else:
        last = len(_filled(grid.header)) - 1
        numbers = [1, 2, 3] if program == "STAR" else [last]
        texts = {"ids": 0} | ({"genename": 1} if numbers == [2] else {})
        grid, heading = grid.without_header(), "id"
    check_points([row[at] for row in grid.first_rows[:50] for at in numbers], grid.name)
    cells = grid.cells(
        limits.MATRIX_CELLS,
        pad=False,
        numeric=[at in numbers for at in range(len(keys))],
        only=[*texts.values(), *numbers],
    )
    ids = cells.column(list(texts).index("ids"))
    # The other programs write no summary, but a spreadsheet may have added one at the end.
    if program in ("STAR", "HTSeq") or re.match(SUMMARY_ROW, ids[-1].as_py()):
        cells = cells.filter(pc.invert(pc.match_substring_regex(ids, SUMMARY_ROW)))
    columns = [column.combine_chunks() for column in cells.columns]
    text = dict(zip(texts, columns, strict=False))
    if not len(ids := text["ids"]):
        raise InputError(f"{grid.name} has no rows of data.")
    values = [_amounts(column, ids, grid) for column in columns[len(texts) :]]
    found = Quantified(program, ids, values[0], names=text.get("genename"), heading=heading)
    if program == "STAR":
        if any((column % 1).any() for column in values):
            raise InputError(
                f"{grid.name} has fractions, which STAR never writes. A point may mark thousands."
            )
        shown = _strand(values)
        if (strand := strand or shown) not in STRANDS:
            raise InputError(f"{grid.name}: {unknown('column', strand, STRANDS)}")
        if strand not in (shown, "unstranded"):
            logger.warning("%s is read as %s, but its counts look %s.", grid.name, strand, shown)
        return replace(found, counts=values[STRANDS.index(strand)], strand=strand)
    if program == "HTSeq":
        return found
    return replace(found, tpm=values[1], length=values[2], genes=text.get("geneid"))


def _layout(grid: Grid) -> _Layout | None:
    keys = set(map(header_key, grid.header))
    return next((it for it in _LAYOUTS if keys.issuperset([it.ids, *it.numbers])), None)


def _filled(header: list[str]) -> list[str]:
    """Without the empty columns that a spreadsheet leaves at the right."""
    return header[: max(at for at, name in enumerate(header) if name or not at) + 1]


def _amounts(column: pa.Array, ids: pa.Array, grid: Grid) -> Floats:
    if column.type == pa.float64():
        values = column.to_numpy(zero_copy_only=False)
    else:
        values, _ = parse_numbers(column, grid.name, grid.separator)
    if not (usable := np.isfinite(values) & (values >= 0)).all():
        row = int(usable.argmin())
        cell = "" if column[row].as_py() is None else column[row].as_py()
        raise InputError(
            f"{grid.name}: the row {ids[row].as_py()!r} has {cell!r} where a number of 0 or more "
            "belongs. The file may be cut off, or may have been edited."
        )
    return values


def _strand(columns: list[Floats]) -> str:
    _, forward, reverse = (column.sum() for column in columns)
    if max(forward, reverse) <= _STRANDED_SHARE * (forward + reverse):
        return "unstranded"
    return "forward" if forward > reverse else "reverse"
