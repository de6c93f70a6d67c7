"""The `studies.solvers` section."""

from typing import Annotated, Any, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from nca_core.config.base import File, Name
from nca_core.errors import InputError, unknown
from nca_core.options import Section
from nca_core.solvers.methods import METHODS

Share = Annotated[float, Field(ge=0, le=1)]


class InstanceDesign(Section):
    """The simulated instance that each factor departs from."""

    genes: int = Field(default=200, ge=4, le=100_000)
    regulators: int = Field(default=10, ge=2, le=500)
    samples: int = Field(default=24, ge=3, le=10_000)
    regulators_per_gene: PositiveInt = 2
    repressing: Share = 0.3
    noise: NonNegativeFloat = 0.3

    @model_validator(mode="after")
    def _can_be_fitted(self) -> Self:
        if 2 * self.regulators_per_gene > self.regulators:
            raise InputError("`regulators_per_gene` can be at most half of `regulators`.")
        if self.regulators_per_gene > self.samples:
            raise InputError("`regulators_per_gene` can be at most `samples`.")
        return self


class MeasuredData(Section):
    expression: File
    network: File


class SolverStudy(Section):
    instances: int = Field(default=100, ge=2)
    chunk_size: PositiveInt = 25
    methods: list[str] = Field(default=list(METHODS), min_length=1)
    design: InstanceDesign = InstanceDesign()

    noise: list[NonNegativeFloat] = Field(default=[0, 0.1, 0.3, 1], min_length=1)
    outliers: list[NonNegativeInt] = Field(default=[0, 1, 2, 4], min_length=1)
    wrong_edges: list[Share] = Field(default=[0, 0.1, 0.2, 0.4], min_length=1)

    yeast: bool = False
    data: dict[Name, MeasuredData] = {}

    @field_validator("methods")
    @classmethod
    def _known_methods(cls, methods: list[str]) -> list[str]:
        for method in methods:
            if method not in METHODS:
                raise unknown("method", method, METHODS)
        return [method for method in METHODS if method in methods]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if max(self.outliers) > self.design.samples:
            raise InputError(f"`outliers` counts samples, and there are {self.design.samples}.")
        if self.yeast and "yeast" in self.data:
            raise InputError("`yeast: true` takes the name yeast. Give your `data` another.")
        return self

    def levels(self) -> dict[str, list[Any]]:
        """The values that each factor takes."""
        factors = ("noise", "outliers", "wrong_edges")
        return {factor: sorted(set(getattr(self, factor))) for factor in factors}
