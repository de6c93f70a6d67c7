"""AnnData files."""

from pathlib import Path
from typing import Any

from nca_core.errors import InputError
from nca_core.io.tables import read_expression


def read_expression_or_h5ad(path: Path, **options: Any) -> Any:
    """A table of genes x samples or, from a file named .h5ad, an AnnData."""
    if path.suffix.lower() != ".h5ad":
        return read_expression(path, **options)
    import anndata

    try:
        return anndata.read_h5ad(path)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a readable .h5ad file: {error}") from None
