"""The sections `priors` and `sources`, whose local files replace the public ones of sources.tsv."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from nca_core.config.base import File, Name
from nca_core.errors import InputError, unknown
from nca_core.io.catalogue import Catalogue, network_names
from nca_core.options import Section

Weight = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Column = Literal["source", "target", "weight", "confidence", "evidence", "references"]


def _equal_weights(given: Any) -> Any:
    return dict.fromkeys(map(str, given), 1) if isinstance(given, list) else given


LocalSources = dict[str, File]


class PriorSource(Section):
    """A network from sources.tsv, from the user's table, from others, or from a simulation."""

    source: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)] | None = None
    table: File | None = None
    merge: Annotated[dict[Name, Weight] | None, BeforeValidator(_equal_weights)] = None
    """Other priors of the config, or sources, with their weights."""
    simulated: Name | None = None

    worksheet: str | None = None
    columns: dict[Column, str] = {}
    kind: Literal["regulator", "pathway", "gene set"] | None = None
    """What the sets are, if the source or the file does not say."""

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(map(bool, (self.source, self.table, self.merge, self.simulated))) != 1:
            raise InputError("Give exactly one of `source`, `table`, `merge` and `simulated`.")
        return self


def check_merges(priors: Mapping[str, PriorSource]) -> None:
    """A part is a source, or a prior that is neither merged nor simulated itself."""
    valid = [name for name in network_names() if name not in priors]
    valid += [name for name, prior in priors.items() if prior.source or prior.table]
    for name, prior in priors.items():
        for part in prior.merge or ():
            if part not in valid:
                raise unknown(f"part of priors.{name}.merge:", part, valid)


def check_source_names(
    catalogue: Catalogue, replaced: Iterable[str], priors: Mapping[str, str | None]
) -> None:
    """Refuse keys of `sources`, and the `source` of priors, that name nothing."""
    networks = [name for name, row in catalogue.items() if row["kind"] == "network"]
    files = [name for name, row in catalogue.items() if row["file"]]
    problems = [
        f"sources: {unknown('source', name, files)} A GEO accession is valid too."
        for name in replaced
        if name not in files and not re.fullmatch(r"GSE\d+(-GPL\d+)?|GPL\d+", name)
    ]
    problems += [
        f"priors.{prior}.source: {unknown('source', name, networks)}"
        for prior, name in priors.items()
        if name is not None and name not in networks
    ]
    if problems:
        raise InputError("\n  ".join(["The config is not valid:", *problems]))
