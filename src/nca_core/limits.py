"""The largest inputs that the readers accept. docs/inputs.md gives the reasons."""

from dataclasses import dataclass

from nca_core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    advice: str = "; single-cell data belongs in an .h5ad file"

    def check(self, amount: int, name: object) -> None:
        """Refuse the file called `name` if `amount` is past the limit."""
        if amount > self.most:
            raise InputError(
                f"{name} is past the limit of {self.most:,} {self.unit}. Keep only the part that "
                f"you need{self.advice}."
            )


FILE_BYTES = Limit(2_000_000_000, "bytes in a file, unpacked")
FILES = Limit(50_000, "files in a dataset")
LINE_BYTES = Limit(8_000_000, "bytes in a line")
LINES = Limit(20_000_000, "lines")
COLUMNS = Limit(200_000, "columns")
MATRIX_CELLS = Limit(250_000_000, "cells in a table of numbers")
TEXT_CELLS = Limit(100_000_000, "cells in a table of text")
WORKBOOK_BYTES = Limit(1_000_000_000, "bytes in a workbook, unpacked")
SHEET_CELLS = Limit(30_000_000, "cells in a worksheet")
NAMES = Limit(LINES.most, "cells or genes", "")
LOADED_BYTES = Limit(16_000_000_000, "bytes in a part that must be loaded whole", "")
STREAMED_VALUES = Limit(50_000_000_000, "stored values in a matrix on disk", "")
