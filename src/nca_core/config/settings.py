"""The whole config, and its validation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, NonNegativeInt, field_validator, model_validator

from nca_core.config.base import Name
from nca_core.config.datasets import Dataset
from nca_core.config.links import LinkSet
from nca_core.config.methods import MethodEntry, method_entries
from nca_core.config.paper import IsncaPaper
from nca_core.config.perturbations import PerturbationStudy
from nca_core.config.priors import LocalSources, PriorSource
from nca_core.config.solver_study import SolverStudy
from nca_core.errors import InputError, unknown
from nca_core.expression.design_options import terms_of, trait_of
from nca_core.options import Section
from nca_core.solvers.methods import METHODS

_RESERVED = {
    "datasets": {"links", "logs", "priors", "studies"},
    "priors": {"figures", "simulated"},
    "methods": set(),
}


def _sides(given: Any) -> Any:
    if trait := trait_of(given):
        return trait.model_dump(mode="json", exclude_defaults=True)
    terms = terms_of(given)
    return terms if len(terms) == 2 else [terms[:2], terms[2:]]


class Studies(Section):
    """A study runs when its key is present."""

    solvers: SolverStudy | None = None
    isnca_paper: IsncaPaper | None = None
    perturbations: PerturbationStudy | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _bare_key_takes_defaults(cls, given: Any) -> Any:
        return {} if given is None else given


class Config(Section):
    name: Name = "analysis"
    seed: NonNegativeInt = 1
    mirror: str | None = None
    sources: LocalSources = {}
    datasets: dict[Name, Dataset] = {}
    priors: dict[Name, PriorSource] = {}
    methods: Annotated[dict[Name, MethodEntry], BeforeValidator(method_entries)] = {
        "anchored": MethodEntry(method="anchored")
    }
    contrasts: dict[Name, Annotated[Any, BeforeValidator(_sides)]] = {}
    highlight: list[str] = []
    links: dict[Name, LinkSet] = {}
    studies: Studies = Studies()

    @model_validator(mode="before")
    @classmethod
    def _empty_sections_take_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}
        return _with_shared_contrasts(given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for section, reserved in _RESERVED.items():
            _check_folders(section, list(getattr(self, section)), reserved)
        for label, entry in self.methods.items():
            for section in ("datasets", "priors"):
                for name in set(getattr(entry, section) or ()) - set(getattr(self, section)):
                    raise unknown(
                        f"name in methods.{label}.{section}:", name, getattr(self, section)
                    )
        simulated = [name for name, dataset in self.datasets.items() if dataset.simulated]
        for label, prior in self.priors.items():
            if prior.simulated not in (None, *simulated):
                raise unknown(f"simulated dataset in priors.{label}:", prior.simulated, simulated)
        if self.studies.perturbations:
            for name in self.studies.perturbations.priors() - set(self.priors):
                raise unknown("prior in studies.perturbations:", name, self.priors)
        if self.contrasts and not self.contrast_fits():
            raise InputError("Contrasts need a dataset with `samples`, and a prior.")
        return self

    def fits(self) -> list[tuple[str, str, str]]:
        """Each dataset, prior and method label to fit. A simulated prior has only its dataset."""
        return [
            (dataset, prior, label)
            for dataset in self.datasets
            for prior, origin in self.priors.items()
            for label, entry in self.methods.items()
            if origin.simulated in (None, dataset)
            and (entry.datasets is None or dataset in entry.datasets)
            and (entry.priors is None or prior in entry.priors)
        ]

    def is_filtered(self, dataset: str, label: str) -> bool:
        return self.datasets[dataset].filters(METHODS[self.methods[label].method].uses_all_genes)

    def contrast_fits(self) -> list[tuple[str, str, str]]:
        """The fits of datasets with a design, whose groups can be compared."""
        return [fit for fit in self.fits() if self.datasets[fit[0]].has_design]


def _with_shared_contrasts(given: dict[str, Any]) -> dict[str, Any]:
    """Give the contrasts to each dataset whose design rests on them.

    Traits do, as their columns are no hidden conditions. Beside a dataset with a control, one with
    a sheet and none holds ratios, unless there is a trait to test.
    """
    contrasts, datasets = given.get("contrasts"), given.get("datasets")
    if not (contrasts and isinstance(contrasts, dict) and isinstance(datasets, dict)):
        return given
    try:
        contrasts = {name: _sides(sides) for name, sides in contrasts.items()}
    except InputError:  # It is reported once, under `contrasts`.
        return given
    traits = {name: sides for name, sides in contrasts.items() if isinstance(sides, dict)}
    valid = {name: keys for name, keys in datasets.items() if isinstance(keys, dict)}
    controlled = {n for n, keys in valid.items() if {"control", "simulate"} & _stated(keys)}
    several = bool(traits) and len(valid) > 1
    lacking = {n for n in valid.keys() - controlled if several and _lacks_traits(valid[n], traits)}
    lacking = set() if lacking == set(valid) else lacking  # A misspelt trait is reported later.
    shared = {}
    for name, keys in valid.items():
        own = traits if name in controlled else contrasts if traits or not controlled else {}
        if name in lacking:
            own = {} if controlled else {k: v for k, v in contrasts.items() if k not in traits}
        brings_a_sheet = str(keys.get("table")).lower().endswith((".rds", ".rda", ".rdata"))
        has_sheet = brings_a_sheet or {"samples", "cells"} & _stated(keys)
        if own and has_sheet and not {"ratios", "contrasts"} & _stated(keys):
            shared[name] = keys | {"contrasts": own}
    return given | {"datasets": datasets | shared}


def _lacks_traits(keys: dict[str, Any], traits: dict[str, Any]) -> bool:
    """Whether a dataset's sheet shows that the traits are another dataset's."""
    sheet = keys.get("samples")
    sheet = sheet.get("table") if isinstance(sheet, dict) else sheet
    if not isinstance(sheet, str) or keys.get("cells") is not None or keys.get("files"):
        return False
    from nca_core.expression.covariates import columns_named  # They bring pandas along.
    from nca_core.io.tables import read_table

    try:
        table = read_table(Path(sheet).expanduser())
    except InputError:  # It is reported under the dataset.
        return False
    columns = (trait.columns[0] for trait in map(trait_of, traits.values()) if trait)
    return not any(columns_named(column, table) for column in columns)


def _stated(keys: dict[str, Any]) -> set[str]:
    return {key for key, value in keys.items() if value is not None and value is not False}


def _check_folders(section: str, names: list[str], reserved: set[str]) -> None:
    """Names become folders, on file systems that may ignore letter case."""
    taken = set(reserved)
    for name in names:
        if name.casefold() in taken:
            raise InputError(f"{section}.{name}: another folder of the results has that name.")
        taken.add(name.casefold())


def load_config(given: Mapping[str, Any]) -> Config:
    """Validate a config, or raise an InputError that names every bad key and value."""
    return Config.validated(given, "The config is not valid")
