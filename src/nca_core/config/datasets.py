"""The `datasets` section."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveInt,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from nca_core.config.base import File
from nca_core.errors import InputError, unknown
from nca_core.expression.design_options import GeneFilter, SamplePatterns
from nca_core.expression.options import Preprocessing, Simulation
from nca_core.genes.options import GeneIds
from nca_core.options import Section
from nca_core.times import HOURS_IN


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


class CellColumns(Section):
    """The columns of an AnnData's obs that name each cell's sample and type."""

    sample: str | None = None
    type: str | None = None
    layer: str | None = None
    min_cells: PositiveInt = 10
    jobs: int = Field(default=1, ge=1, le=1000)


class SampleTable(Section):
    """A sample sheet, and which of its columns make the conditions and hold the time."""

    table: File
    condition: list[str] = []
    time: str | None = None

    @field_validator("condition", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class Dataset(Preprocessing, GeneIds):
    geo: Annotated[str, _accession_or_file("GSE")] | None = None
    table: str | None = None
    simulate: Simulation | None = None

    worksheet: str | None = None
    id_column: str | None = None
    statistic: str | None = None
    cells: CellColumns | None = None
    platform: Annotated[str, _accession_or_file("GPL")] | None = None
    annotation: Annotated[str, _accession_or_file("GPL")] | None = None
    symbol_column: str | None = None

    samples: SampleTable | SamplePatterns | None = None
    time_unit: str | None = None
    control: str | dict[str, str] | None = None
    adjust: list[str] | None = None
    filter: GeneFilter = GeneFilter()

    @model_validator(mode="before")
    @classmethod
    def _simulated_design(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("simulate") is None:
            return given
        return {"samples": {"condition": "treatment", "time": "time"}, "control": "control"} | given

    @field_validator("table")
    @classmethod
    def _file_or_supplement(cls, name: str | None, info: ValidationInfo) -> str | None:
        """The name of a supplementary file of the series stands for its download."""
        series = info.data.get("geo") or ""
        if name is None or (is_accession(series) and re.fullmatch(rf"{series}_[\w.+ -]+", name)):
            return name
        return TypeAdapter(File).validate_python(name)

    @field_validator("samples", mode="before")
    @classmethod
    def _sheet_or_patterns(cls, given: Any) -> Any:
        """One error for a bad value, where a union would give one for each of its members."""
        if isinstance(given, str):
            given = {"table": TypeAdapter(File).validate_python(given)}
        is_sheet = isinstance(given, dict) and "table" in given
        kind: Any = SampleTable if is_sheet else SamplePatterns | None
        return TypeAdapter(kind).validate_python(given)

    @field_validator("time_unit")
    @classmethod
    def _known_unit(cls, unit: str | None) -> str | None:
        if unit is not None and unit.casefold() not in HOURS_IN:
            raise unknown("time unit", unit, ["s", "min", "h", "d", "weeks"])
        return unit and unit.casefold()

    @field_validator("adjust", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("filter", mode="before")
    @classmethod
    def _filter_switch(cls, given: Any) -> Any:
        return {"methods": "all" if given else "none"} if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.simulated == bool(self.geo or self.table):
            raise InputError("Give `geo`, `table` or both; or else `simulate`.")
        if bool(self.cells) != (self.table or "").lower().endswith(".h5ad"):
            raise InputError(
                "An .h5ad file as `table` and the key `cells` go together. Name the columns of its "
                "obs, as in `cells: {sample: donor, type: cell_type}`."
            )
        if self.cells and not self.has_design and (self.samples or not self.cells.type):
            raise InputError("Give `samples` and `control`; or neither, and a `type` in `cells`.")
        local_series = self.geo and not is_accession(self.geo) and not self.table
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
        if not self.has_design and self.filter not in (GeneFilter(), GeneFilter(methods="none")):
            raise InputError("The gene filter needs `samples` and `control`.")
        return self

    @property
    def has_design(self) -> bool:
        """Whether samples are compared with a control. If not, the values are already ratios."""
        return self.control is not None

    @property
    def simulated(self) -> bool:
        return self.simulate is not None

    @property
    def sheet_file(self) -> str | None:
        return self.samples.table if isinstance(self.samples, SampleTable) else None

    def filters(self, uses_all_genes: bool) -> bool:
        """Whether a method is fitted to the genes that pass the filter, rather than to all."""
        by_choice = {"classical": not uses_all_genes, "all": True, "none": False}
        return self.has_design and by_choice[self.filter.methods]
