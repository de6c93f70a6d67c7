"""The `links` section: link sets to rank and to evaluate."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, PositiveInt, model_validator

from nca_core.config.base import File, Name
from nca_core.errors import InputError
from nca_core.options import Section

Method = Literal[
    "auto", "imc", "rimc", "srimc", "nmf", "lrlslda", "krwrh", "tslincrna",
    "kernel_ridge", "ease", "popularity", "random",
]  # fmt: skip
Protocol = Literal["known", "new_rows", "new_columns", "new_both"]
LNCRNA_SOURCES = (
    *("lncrnadisease", "body_map", "gene_info"),
    *("disease_ontology", "lncrna_mirna", "disease_genes"),
)


class Block(Section):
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
    """Without `methods`, all that the set's data allow. `tune` searches each method's grid."""

    methods: list[Method] | None = Field(None, min_length=1)
    protocols: list[Protocol] = Field(list(get_args(Protocol)), min_length=1)
    repeats: int = Field(10, ge=2)
    tune: bool = True
    corrupted: list[Annotated[float, Field(gt=0, lt=1)]] = [0.1, 0.3]


class LinkSet(Section):
    source: Literal["lncrnadisease", "simulated"] | None = None
    table: File | None = None
    row_features: dict[Name, Block] = {}
    column_features: dict[Name, Block] = {}
    row_names: File | None = None
    column_names: File | None = None
    tslincrna: TsLincRnaFiles = TsLincRnaFiles()
    method: Method = "auto"
    options: dict[Method, dict[str, bool | int | float]] = {}
    top: PositiveInt = 20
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
        return self

    def inputs(self) -> dict[str, object]:
        """The settings that decide the links and features."""
        later = ("method", "options", "top", "keep_known", "evaluation")
        return {key: value for key, value in self.plain().items() if key not in later}

    def files(self) -> list[str]:
        blocks = [*self.row_features.values(), *self.column_features.values()]
        single = [self.table, self.row_names, self.column_names, *self.tslincrna.plain().values()]
        return [*filter(None, single), *(path for block in blocks for path in block.files())]

    def sources(self) -> tuple[str, ...]:
        return LNCRNA_SOURCES if self.source == "lncrnadisease" else ()

    def label(self, name: str) -> str:
        """The set's name on figures and claims, which says so if it is simulated."""
        return f"{name} (simulated)" if self.source == "simulated" and "simul" not in name else name
