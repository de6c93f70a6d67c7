"""The `studies.isnca_paper` section."""

from collections.abc import Mapping

from pydantic import Field, NonNegativeFloat, PositiveInt

from nca_core.config.base import File, Name
from nca_core.config.datasets import Dataset
from nca_core.config.priors import PriorSource
from nca_core.errors import InputError, unknown
from nca_core.options import Section
from nca_core.solvers.options import FULL_ROUNDS


class Schedules(Section):
    """The values of delta to try in the first update and in the later ones."""

    first: list[NonNegativeFloat] = [0.3, 0.5, 0.7, 1.0]
    later: list[NonNegativeFloat] = [0.2, 0.5, 0.8, 1.0, 1.2]
    rounds: int = Field(default=30, ge=3, le=1000)


class Sharing(Section):
    regulators: PositiveInt = 5


class Enrichment(Section):
    """Without a GMT file in `gene_sets`, the source go_bp is used."""

    gene_sets: File | None = None
    percent_removed: float = Field(default=70, ge=0, le=100)
    min_size: PositiveInt = 5


class IsncaPaper(Section):
    instances: int = Field(default=100, ge=2, le=100_000)
    full_rounds: PositiveInt = FULL_ROUNDS

    datasets: list[Name] | None = None
    priors: list[Name] | None = None
    conditions: dict[Name, list[str]] = {}
    configurations: int = Field(default=100, ge=2, le=100_000)
    regulators: int = Field(default=64, ge=3)
    chunk_size: PositiveInt = 100
    schedules: Schedules = Schedules()
    sharing: Sharing = Sharing()
    enrichment: Enrichment = Enrichment()

    def pairs(
        self, datasets: Mapping[str, Dataset], priors: Mapping[str, PriorSource]
    ) -> dict[str, list[str]]:
        """Each dataset to study, with its priors. By default, all that are not simulated."""
        measured = [name for name, dataset in datasets.items() if not dataset.simulated]
        chosen = measured if self.datasets is None else self.datasets
        for key, names, valid in (
            ("datasets", chosen, datasets),
            ("priors", self.priors or (), priors),
            ("conditions", self.conditions, chosen),
        ):
            for name in names:
                if name not in valid:
                    raise unknown(f"name in studies.isnca_paper.{key}:", name, valid)
        wanted = dict.fromkeys(self.priors or priors)
        pairs = {d: [p for p in wanted if priors[p].simulated in (None, d)] for d in chosen}
        for dataset, own in pairs.items():
            if not own:
                raise InputError(
                    f"studies.isnca_paper has no prior for the dataset {dataset}. Add one under "
                    "`priors`, or set `datasets: []` for the synthetic studies alone."
                )
        return pairs
