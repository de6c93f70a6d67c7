"""The `links` section: link sets to rank and to evaluate."""

from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from nca_core.config.base import File, Name
from nca_core.errors import InputError, unknown
from nca_core.links.options import OPTIONS, options_of
from nca_core.options import Section

LinkProtocol = Literal["known", "new_rows", "new_columns", "new_both", "later"]
LNCRNA_SOURCES = (
    *("lncrnadisease", "body_map", "gene_info"),
    *("disease_ontology", "lncrna_mirna", "disease_genes"),
)
SOURCE_FEATURES: dict[str | None, tuple[str, ...]] = {
    "lncrnadisease": ("expression", "mirna", "text", "similarity"),
    "simulated": ("simulated",),
}


def _known_method(name: str) -> str:
    if name not in OPTIONS:
        raise unknown("method", name, OPTIONS)
    return name


MethodName = Annotated[str, AfterValidator(_known_method)]


class FeatureTable(Section):
    """One group of features. All kinds but `table` are reduced to `rank` singular vectors."""

    table: File | None = None
    pairs: File | None = None
    text: File | None = None
    similarity: File | None = None
    rank: PositiveInt = 100

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.files()) != 1:
            raise InputError("Give exactly one of table, pairs, text and similarity.")
        return self

    def files(self) -> list[str]:
        return [path for path in (self.table, self.pairs, self.text, self.similarity) if path]


class TsLincRnaFiles(Section):
    gene_expression: File | None = None
    column_genes: File | None = None
    column_tissues: File | None = None


class Evaluation(Section):
    """Without `methods`, all that the set's data allow. `tune` searches each method's grid.

    `later` cuts the reports at `cuts`, and uses only the feature tables in `earlier_features`.
    """

    methods: list[MethodName] | None = Field(None, min_length=1)
    protocols: list[LinkProtocol] = Field(list(get_args(LinkProtocol)), min_length=1)
    repeats: int = Field(10, ge=2)
    tune: bool = True
    corrupted: list[Annotated[float, Field(gt=0, lt=1)]] = [0.1, 0.3]
    cuts: list[float | date] | None = Field(None, min_length=1)
    earlier_features: list[Name] = []


class LinkSet(Section):
    source: Literal["lncrnadisease", "simulated"] | None = None
    table: File | None = None
    references: Literal[False] | str | None = None
    dates: str | None = None
    row_features: dict[Name, FeatureTable] = {}
    column_features: dict[Name, FeatureTable] = {}
    row_names: File | None = None
    column_names: File | None = None
    column_parents: File | None = None
    tslincrna: TsLincRnaFiles = TsLincRnaFiles()
    method: MethodName = "auto"
    options: dict[MethodName, dict[str, Any]] = {}
    top: PositiveInt = 20
    best: PositiveInt = 200
    keep_known: bool = False
    evaluation: Evaluation | None = None

    @model_validator(mode="before")
    @classmethod
    def _empty_evaluation_takes_defaults(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("evaluation", False) is None:
            return given | {"evaluation": {}}
        return given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.source is None) == (self.table is None):
            raise InputError("Give exactly one of source and table.")
        if self.source and (self.references or self.dates):
            raise InputError(
                "references and dates name columns of a table. A source brings its own."
            )
        return self

    @model_validator(mode="after")
    def _usable_options(self) -> Self:
        for method, given in self.options.items():
            options_of(method, given)
            for name in given.keys() & TsLincRnaFiles.model_fields.keys():
                raise InputError(f"Give {name} under the key tslincrna, not under options.")
        if not self.evaluation:
            return self
        named = "protocols" in self.evaluation.model_fields_set
        if not self.reported() and (
            self.evaluation.cuts or (named and "later" in self.evaluation.protocols)
        ):
            raise InputError("The protocol later needs the links' references or dates.")
        tables = [*self.row_features, *self.column_features, *SOURCE_FEATURES.get(self.source, ())]
        for name in set(self.evaluation.earlier_features) - set(tables):
            raise unknown("feature table", name, tables)
        return self

    def reported(self) -> bool:
        """Whether the links come with references or dates."""
        brings = self.source == "lncrnadisease" and self.references is None
        return bool(brings or self.references or self.dates)

    def inputs(self) -> dict[str, object]:
        """The settings that decide the links and features."""
        later = ("method", "options", "top", "best", "keep_known", "evaluation")
        return {key: value for key, value in self.plain().items() if key not in later}

    def files(self) -> list[str]:
        tables = [*self.row_features.values(), *self.column_features.values()]
        single = [
            self.table,
            self.row_names,
            self.column_names,
            self.column_parents,
            *self.tslincrna.plain().values(),
        ]
        return [*filter(None, single), *(path for table in tables for path in table.files())]

    def sources(self) -> tuple[str, ...]:
        return LNCRNA_SOURCES if self.source == "lncrnadisease" else ()

    def label(self, name: str) -> str:
        """The set's name on figures and claims, which says so if it is simulated."""
        return f"{name} (simulated)" if self.source == "simulated" and "simul" not in name else name
