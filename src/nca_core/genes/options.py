"""What a user may state about gene ids."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from nca_core.io.species import common_name
from nca_core.options import Section

IdType = Literal["symbol", "ensembl", "entrez", "systematic"]


def _plain(name: object) -> object:
    return name.strip().lower() if isinstance(name, str) else name


class GeneIds(Section):
    """The species and the type of id are recognised unless they are stated."""

    species: Annotated[str, AfterValidator(common_name)] | None = None
    id_type: Annotated[IdType | None, BeforeValidator(_plain)] = None
    orthologues: Any = None
    """Each gene's counterpart in the prior's species: a file, a mapping or a table."""
