"""Each method's options. The config reads them before any job starts, so nothing heavy is here."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from nca_core.errors import unknown
from nca_core.options import Section

Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(gt=0, le=1)]


class LinkOptions(Section):
    """Every method accepts these, and one that has no use for them ignores them."""

    rank: PositiveInt = 100
    max_iter: PositiveInt = 50
    tol: NonNegativeFloat = 1e-4


class Inductive(LinkOptions):
    """Of IMC and RIMC. `penalty` is both lambda 1 and lambda 2.

    Unless `raw_features` is set, each feature is scaled to a largest size of 1, a constant is
    added, and signed features enter with both signs, since W and H cannot be negative.
    """

    penalty: PositiveFloat = 0.3
    raw_features: bool = False
    max_iter: PositiveInt = 500


class Stable(Inductive):
    """`ridge` is added to both Gram matrices in SRIMC's first step, as real ones are singular."""

    penalty: PositiveFloat = 0.01
    ridge: PositiveFloat = 10.0


class Nmf(LinkOptions):
    max_iter: PositiveInt = 200
    tol: NonNegativeFloat = 1e-3


class Lrlslda(LinkOptions):
    """`smoothing` weighs the Laplacian, and `row_weight` the rows' classifier in the mean."""

    smoothing: PositiveFloat = 1.0
    row_weight: Share = 0.5


class Krwrh(LinkOptions):
    restart: PositiveShare = 0.7
    jump: PositiveShare = 0.5


class TsLincRna(LinkOptions):
    """`gene_expression` is coding genes x tissues. The rows need a table with the same tissues.

    `column_genes` pairs each column (disease) with its genes, and `column_tissues` with its
    tissues. Genes are co-expressed from a Spearman correlation of `correlation`.
    """

    gene_expression: Any = None
    column_genes: Any = None
    column_tissues: Any = None
    correlation: PositiveShare = 0.7
    specificity: Share = 0.4


class TwoStep(LinkOptions):
    row_penalty: PositiveFloat = 1.0
    column_penalty: PositiveFloat = 1.0


class Ease(LinkOptions):
    """`popularity` weighs each column's share of the rows, which ranks for rows with few links."""

    penalty: PositiveFloat = 30.0
    popularity: NonNegativeFloat = 0.1


OPTIONS: dict[str, type[LinkOptions]] = {
    "auto": LinkOptions,
    "imc": Inductive,
    "rimc": Inductive,
    "srimc": Stable,
    "nmf": Nmf,
    "lrlslda": Lrlslda,
    "krwrh": Krwrh,
    "tslincrna": TsLincRna,
    "kernel_ridge": TwoStep,
    "ease": Ease,
    "popularity": LinkOptions,
    "random": LinkOptions,
}


def options_of(method: str, given: Mapping[str, Any]) -> LinkOptions:
    if method not in OPTIONS:
        raise unknown("method", method, OPTIONS)
    return OPTIONS[method].validated(given, f"Options of {method}")
