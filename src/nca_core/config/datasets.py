"""The `datasets` section."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, TypeAdapter, ValidationInfo, field_validator, model_validator

from nca_core.config.base import File
from nca_core.errors import InputError
from nca_core.expression.design_options import GeneFilter
from nca_core.expression.options import CellColumns, SampleTable, Simulation, StudyOptions
from nca_core.io.cell_files import holds_cells
from nca_core.io.sample_files import expand_files


def is_accession(name: str) -> bool:
    return re.fullmatch(r"G[A-Z]{2}\d+", name) is not None


def _accession_or_file(prefix: str) -> AfterValidator:
    def check(name: str) -> str:
        if re.fullmatch(rf"{prefix}\d+", name.strip().upper()):
            return name.strip().upper()
        if is_accession(name.upper()):
            raise InputError(f"This must be a {prefix} accession or a file, not {name}.")
        return TypeAdapter(File).validate_python(name)

    return AfterValidator(check)


def _file_or_folder(path: str) -> str:
    """Cell Ranger and Zarr write folders."""
    if Path(path).expanduser().is_dir():
        return str(Path(path).expanduser())
    return TypeAdapter(File).validate_python(path)


class Dataset(StudyOptions):
    geo: Annotated[str, _accession_or_file("GSE")] | None = None
    table: str | None = None
    files: dict[str, str] | None = None
    simulate: Simulation | None = None
    platform: Annotated[str, _accession_or_file("GPL")] | None = None
    annotation: Annotated[str, _accession_or_file("GPL")] | None = None
    orthologues: File | None = None
    transcripts: File | None = None
    open_to_contrasts: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _simulated_design(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("simulate") is None:
            return given
        return {"samples": {"condition": "treatment", "time": "time"}, "control": "control"} | given

    @model_validator(mode="before")
    @classmethod
    def _files_of_cells_are_samples(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("files"), str | list | dict):
            first = next(iter(expand_files(given["files"]).values()))
            return {"cells": {} if holds_cells(first) else None} | given
        return given

    @field_validator("table")
    @classmethod
    def _file_or_supplement(cls, name: str | None, info: ValidationInfo) -> str | None:
        """The name of a supplementary file of the series stands for its download."""
        series = info.data.get("geo") or ""
        if name is None or (is_accession(series) and re.fullmatch(rf"{series}_[\w.+ -]+", name)):
            return name
        return _file_or_folder(name)

    @field_validator("files", mode="before")
    @classmethod
    def _each_samples_path(cls, given: Any) -> Any:
        if not isinstance(given, str | list | dict):
            return given
        return {name: _file_or_folder(str(path)) for name, path in expand_files(given).items()}

    @field_validator("cells")
    @classmethod
    def _labels_exist(cls, cells: CellColumns | None) -> CellColumns | None:
        if not (cells and cells.labels):
            return cells
        return cells.model_copy(update={"labels": TypeAdapter(File).validate_python(cells.labels)})

    @field_validator("samples")
    @classmethod
    def _sheet_exists(cls, given: Any) -> Any:
        if not (isinstance(given, SampleTable) and given.table):
            return given
        return given.model_copy(update={"table": TypeAdapter(File).validate_python(given.table)})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.simulated == bool(self.geo or self.values) or (self.table and self.files):
            raise InputError("Give `table` or `files`, `geo`, or both; or else `simulate`.")
        first = self.table or next(iter((self.files or {}).values()), None)
        are_cells = bool(first and holds_cells(first))
        if (self.cells and not are_cells) or (are_cells and not (self.cells or self.has_design)):
            raise InputError(
                "A file of single cells and the key `cells` go together. Name the columns of the "
                "cells' labels, as in `cells: {sample: donor, type: cell_type}`."
            )
        if self.cells and not self.has_design and (self.samples or not self.cells.type):
            raise InputError("Give `samples` and `control`; or neither, and a `type` in `cells`.")
        local_series = self.geo and not is_accession(self.geo) and not self.values
        if local_series and not (self.annotation or self.platform or self.collapse == "none"):
            raise InputError(
                "A series in a local file needs `annotation`: a GPL accession or a file."
            )
        if self.has_design and self.ratios:
            raise InputError(
                "`ratios: true` says that no control is needed. Remove it or `control`."
            )
        if not self.has_design and self.scale in ("counts", "tpm", "ct"):
            raise InputError(f"`scale: {self.scale}` needs `samples` and `control`.")
        if self.control is None and self.filter not in (GeneFilter(), GeneFilter(methods="none")):
            raise InputError("The gene filter needs `samples` and `control`.")
        return self

    @property
    def values(self) -> str | dict[str, str] | None:
        """The user's table, or each sample's file."""
        return self.table or self.files

    @property
    def simulated(self) -> bool:
        return self.simulate is not None

    @property
    def sheet_file(self) -> str | None:
        return self.samples.table if isinstance(self.samples, SampleTable) else None

    def filters(self, uses_all_genes: bool) -> bool:
        return self.control is not None and super().filters(uses_all_genes)
