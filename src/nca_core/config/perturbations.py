"""The `studies.perturbations` section."""

from importlib.util import find_spec
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from nca_core.config.base import File, Name
from nca_core.config.methods import MethodEntry, method_entries
from nca_core.errors import InputError
from nca_core.options import Section


class PerturbationSet(Section):
    """Log ratios, which regulator each sample perturbs, and a network: a file or a named prior."""

    expression: File
    perturbations: File
    network: File | None = None
    prior: Name | None = None
    other_priors: list[Name] = []
    """Our methods run on these too. The first network still says which regulators are ranked."""

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if (self.network is None) == (self.prior is None):
            raise InputError("Give exactly one of `network` (a file) and `prior` (from `priors`).")
        return self


class Calibration(Section):
    """Simulations on a prior from the `priors` section."""

    prior: Name
    samples: list[Annotated[int, Field(ge=3, le=10_000)]] = Field(default=[8, 100], min_length=1)
    replicates: PositiveInt = 3


class PerturbationStudy(Section):
    sets: dict[Name, PerturbationSet] = {}
    methods: Annotated[dict[Name, MethodEntry], BeforeValidator(method_entries)] = Field(
        default={"anchored": MethodEntry(method="anchored")}, min_length=1
    )
    decoupler: list[Literal["ulm", "mlm", "viper"]] = ["ulm", "mlm", "viper"]
    least_targets: PositiveInt = 5
    samples_per_fit: list[PositiveInt] = []
    """Empty fits all of a set's samples together."""
    calibration: Calibration | None = None

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not (self.sets or self.calibration):
            raise InputError("Give `sets` to score, a `calibration` to simulate, or both.")
        if (self.decoupler or self.calibration) and not find_spec("decoupler"):
            raise InputError(
                "This needs decoupler: pip install 'nca-core[decoupler]'. To score without it, set "
                "`decoupler: []` and leave `calibration` out."
            )
        for label, entry in self.methods.items():
            if entry.datasets or entry.priors:
                raise InputError(f"methods.{label}: every method here is scored on every set.")
        return self

    def priors(self) -> set[str]:
        """The names that the `priors` section must hold."""
        names = {entry.prior for entry in self.sets.values() if entry.prior}
        names |= {name for entry in self.sets.values() for name in entry.other_priors}
        return names | ({self.calibration.prior} if self.calibration else set())
