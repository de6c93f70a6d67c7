"""Saved models: NumPy's .npz, with plain arrays and no pickled object."""

from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from nca_core.activity.model import Model
from nca_core.errors import InputError
from nca_core.io.output import whole_file
from nca_core.network.pattern import Pattern
from nca_core.network.prior import Prior
from nca_core.solvers.anchored.format1 import Format1Model
from nca_core.solvers.anchored.model import AnchoredModel
from nca_core.solvers.methods import METHODS

FORMAT = 3
"""Format 2 added the edges' confidence, and 3 the kind of the sets and their standing."""


def save_model(model: Model, path: str | Path) -> None:
    network = model.network
    arrays = {
        "format": FORMAT,
        "method": model.method,
        "genes": network.targets.to_numpy(str),
        "regulators": network.regulators.to_numpy(str),
        "edge_gene": network.pattern.gene.astype(np.int32),
        "edge_regulator": network.pattern.regulator.astype(np.int32),
        "edge_sign": network.pattern.sign.astype(np.int8),
        "edge_confidence": network.pattern.confidence,
        "kind": network.kind,
        "standing": model.standing,
    } | {f"model_{name}": value for name, value in vars(model.parameters).items()}
    with whole_file(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_model(path: str | Path) -> Model:
    try:
        with np.load(path) as archive:
            arrays = {name: archive[name][()] for name in archive.files}
        written_as = int(arrays["format"])
        if written_as <= FORMAT:
            return _model(arrays)
    except (OSError, EOFError, BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a model that nca-core saved ({error}).") from None
    raise InputError(f"{path} has model format {written_as}, which needs a newer nca-core.")


def _model(arrays: dict) -> Model:
    genes, regulators = (
        pd.Index(arrays[n].tolist(), dtype=object) for n in ("genes", "regulators")
    )
    edges = (arrays["edge_gene"], arrays["edge_regulator"], arrays["edge_sign"])
    pattern = Pattern.from_edges(
        *edges, (len(genes), len(regulators)), arrays.get("edge_confidence", ())
    )
    method = str(arrays["method"])
    # A model of format 1 keeps its own projection, also when it is saved again.
    kind: type = Format1Model if "model_gain" in arrays else AnchoredModel
    if METHODS[method].free_strengths:
        from nca_core.solvers.regression import LeastSquares  # It loads Numba.

        kind = LeastSquares
    parameters = {n.removeprefix("model_"): a for n, a in arrays.items() if n.startswith("model_")}
    if len(parameters["strengths"]) != pattern.matrix(pattern.sign).nnz:
        raise ValueError("its strengths do not match its edges")
    pattern.matrix(pattern.sign).check_format()
    sets = str(arrays.get("kind", "regulator"))
    pattern = replace(pattern, defined=sets != "regulator")
    network = Prior(pattern, genes, regulators, kind=sets)
    return Model(method, network, kind(**parameters), arrays.get("standing"))
