"""What a user may state about gene ids."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from nca_core.options import Section

IdType = Literal["symbol", "ensembl", "entrez"]

_SPECIES = {"homo sapiens": "human", "mus musculus": "mouse"}


def _plain(name: object) -> object:
    if not isinstance(name, str):
        return name
    words = " ".join(name.replace("_", " ").lower().split())
    return _SPECIES.get(words, words)


class GeneIds(Section):
    """Both are recognised unless stated. A species other than human or mouse uses no tables."""

    species: Annotated[str | None, BeforeValidator(_plain)] = None
    id_type: Annotated[IdType | None, BeforeValidator(_plain)] = None
    orthologues: Any = None
    """Each gene's counterpart in the prior's species: a file, a mapping or a table."""
