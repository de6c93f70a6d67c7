"""One eigendecomposition of a kernel, which then serves every ridge penalty."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from nca_core.arrays import Floats
from nca_core.links.similarity import Blocks, View

# With more entities than this, the kernel is known through this many of them (Nystrom).
LANDMARKS = 1000


@dataclass(frozen=True)
class Spectrum:
    """K = U diag(values) U^T. `project` gives K_new U for n entities, from their features."""

    vectors: Floats
    values: Floats
    project: Callable[[Blocks, int], Floats]


def spectrum_of(view: View, blocks: Blocks, n_entities: int) -> Spectrum:
    """Decompose 1 + the view's similarity. The 1 gives a regression its intercept."""
    landmarks = np.linspace(0, n_entities - 1, min(n_entities, LANDMARKS)).astype(np.int64)

    def kernel(given: Blocks, n: int) -> Floats:
        return 1 + view.similarity(given, np.arange(n), landmarks)

    columns = kernel(blocks, n_entities)
    values, vectors = _positive_part(columns[landmarks])
    projection = vectors
    if n_entities > LANDMARKS:
        whitening = vectors / np.sqrt(values)
        embedding = columns @ whitening
        values, rotation = _positive_part(embedding.T @ embedding)
        vectors = embedding @ (rotation / np.sqrt(values))
        projection = whitening @ (rotation * np.sqrt(values))
    return Spectrum(vectors, values, lambda given, n: kernel(given, n) @ projection)


def _positive_part(square: Floats) -> tuple[Floats, Floats]:
    """The eigenpairs of the symmetric part that are clearly above zero."""
    values, vectors = eigh((square + square.T) / 2, driver="evd", check_finite=False)
    kept = values > 1e-3
    return values[kept], vectors[:, kept]
