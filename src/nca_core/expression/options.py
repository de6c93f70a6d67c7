"""What a user may state about a study, and the options of simulated expression."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    TypeAdapter,
    field_validator,
    model_validator,
)

from nca_core.errors import InputError, unknown
from nca_core.expression.design_options import GeneFilter, SamplePatterns
from nca_core.genes.options import GeneIds
from nca_core.options import Section
from nca_core.times import HOURS_IN, column_hours

_ONE_OR_SEVERAL = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Names = Annotated[list[str], _ONE_OR_SEVERAL]


class Normalisation(Section):
    """None leaves the choice to the data."""

    loess: bool | None = None
    span: float = Field(default=0.7, ge=0.05, le=1)
    quantile: bool | None = None
    library_size: bool = True
    min_level: NonNegativeFloat | None = None
    reference: Names = []
    """Genes that do not change, by which the samples of a panel are levelled."""


class Preprocessing(Section):
    """The keys of a dataset that say how its values become log ratios."""

    scale: Literal["auto", "linear", "log2", "log10", "ln", "counts", "tpm", "ct"] = "auto"
    ratios: bool = False
    check_samples: bool = True
    swapped: list[str] | None = None
    normalise: Normalisation = Normalisation()
    collapse: Literal["highest_mean", "mean", "median", "none"] | None = None
    average: bool | None = True
    """The columns that get activities: groups; treated samples; or, with None, every sample."""
    filter: GeneFilter = GeneFilter()

    @field_validator("normalise", mode="before")
    @classmethod
    def _normalise_switch(cls, given: Any) -> Any:
        off = {"loess": False, "quantile": False, "library_size": False}
        return ({} if given else off) if isinstance(given, bool) else given

    @field_validator("filter", mode="before")
    @classmethod
    def _filter_switch(cls, given: Any) -> Any:
        return {"methods": "all" if given else "none"} if isinstance(given, bool) else given

    def filters(self, uses_all_genes: bool) -> bool:
        """Whether a method is fitted to the genes that pass the filter, rather than to all."""
        return {"classical": not uses_all_genes, "all": True, "none": False}[self.filter.methods]


class CellColumns(Section):
    """The columns of the cells' labels that name each cell's sample and type."""

    sample: str | None = None
    type: str | None = None
    labels: Any = None
    """A table of barcodes, whose columns are added to the cells' own."""
    layer: str | None = None
    min_cells: PositiveInt = 10
    jobs: int = Field(default=1, ge=1, le=1000)


class SampleTable(Section):
    """A sample sheet, and what its columns are. Without a `table`, the data brings its own."""

    table: str | None = None
    condition: Names = []
    time: str | None = None
    ignore: Names = []


class StudyOptions(Preprocessing, GeneIds):
    """The keys of a dataset, apart from those that say where its values are."""

    worksheet: str | None = None
    id_column: str | None = None
    statistic: str | None = None
    symbol_column: str | None = None
    assay: str | None = None
    column: str | None = None
    transcripts: Any = None
    lengths: bool = True
    layer: str | None = None
    cells: CellColumns | None = None

    samples: SampleTable | SamplePatterns | None = None
    time_unit: str | None = None
    control: str | dict[str, str] | None = None
    adjust: Annotated[list[str] | dict[str, str | None] | None, _ONE_OR_SEVERAL] = None
    contrasts: dict[str, Any] | None = None
    open_to_contrasts: ClassVar[bool] = True
    """Whether a fit may yet bring contrasts."""

    @field_validator("samples", mode="before")
    @classmethod
    def _sheet_or_patterns(cls, given: Any) -> Any:
        """One error for a bad value, where a union would give one for each of its members."""
        given = {"table": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        is_sheet = "table" in given or not given.keys() - {"ignore"}
        return TypeAdapter(SampleTable if is_sheet else SamplePatterns).validate_python(given)

    @field_validator("control", mode="before")
    @classmethod
    def _as_in_a_sheet(cls, given: Any) -> Any:
        """In a config, `no` and `off` are False too, so there it is no label."""
        return str(given) if isinstance(given, bool) and cls.open_to_contrasts else given

    @model_validator(mode="after")
    def _cells_are_counted(self) -> Self:
        stated = {"scale": self.scale not in ("auto", "counts"), "ratios": self.ratios}
        if self.cells and (key := next((key for key in stated if stated[key]), None)):
            raise InputError(
                f"Cells are summed as counts, so `{key}` cannot apply. Remove it. If the counts "
                "are not found, name their `layer`."
            )
        return self

    @field_validator("time_unit")
    @classmethod
    def _known_unit(cls, unit: str | None) -> str | None:
        if unit is not None and unit.casefold() not in HOURS_IN:
            raise unknown("time unit", unit, ["s", "min", "h", "d", "weeks"])
        return unit and unit.casefold()

    @property
    def has_design(self) -> bool:
        """Whether samples are compared with each other. If not, the values are already ratios."""
        return self.control is not None or self.contrasts is not None


class Simulation(Section):
    """A time course of each condition, and one untreated control for all."""

    genes: int = Field(default=1500, ge=100, le=100_000)
    regulators: int = Field(default=20, ge=2, le=2000)
    conditions: list[str] = Field(default=["A", "B"], min_length=1)
    times: list[str] = Field(default=["30min", "1h", "2h", "4h", "8h", "24h"], min_length=1)
    replicates: PositiveInt = 2
    controls: PositiveInt = 2
    noise: NonNegativeFloat = 0.15

    @field_validator("times")
    @classmethod
    def _later_than_zero(cls, times: list[str]) -> list[str]:
        if not all(hours > 0 for hours in column_hours(times, None)):
            raise InputError("Every time must be later than 0, which is the control's.")
        return times
