"""A kernel's numbers depend on its arguments' values, and on nothing else."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nca_core
from nca_core.compiled import compiled
from nca_core.solvers import kernel
from nca_core.solvers.lanes import LANES, load, store
from nca_core.solvers.objective import make_loss, observe
from nca_core.studies.planted import Planting, plant


@compiled
def sum_while_writing(values, out):
    """The shape of loop that is given vectors only if `out` lies well clear of `values`."""
    total = 0.0
    for k in range(len(values)):
        out[k] = 2 * values[k]
        total += values[k]
    return total


@compiled
def square_less_one(values):
    store(values, (0,), load(values, (0,)) * load(values, (0,)) - load(values, (LANES,)))
    values[LANES] = values[-1] * values[-1] - values[LANES]


@pytest.mark.parametrize("size", [8, 16, 24, 64])
def test_a_sum_does_not_depend_on_where_its_arrays_lie(size):
    rng = np.random.default_rng(0)
    for _ in range(20):
        memory = rng.standard_normal(1024)
        values = memory[:size]
        in_order = values.cumsum()[-1]
        for start in (size, size + 1, 512):
            assert sum_while_writing(values, memory[start : start + size]) == in_order


def test_a_product_is_rounded_before_it_is_added():
    near_one = 1 + 2.0**-30  # The last bit of its square survives only a fused multiply-add.
    values = np.repeat([near_one, 1.0, near_one], LANES)
    square_less_one(values)
    assert set(values[: LANES + 1]) == {near_one * near_one - 1}


def test_a_small_fit_does_not_depend_on_the_heap():
    rng = np.random.default_rng(0)
    instance = plant(Planting(30, 3, 7, 2, noise=0.3), rng)
    data, loss = observe(instance.expression, instance.pattern), make_loss(instance.pattern, 7)
    start = rng.standard_normal(instance.pattern.n_edges), *rng.standard_normal((2, 3, 7)), 0
    held, histories = [], set()
    for _ in range(300):
        held.append(kernel.padded(np.ones((1, rng.integers(1, 17)))))
        if rng.random() < 0.5:
            held.pop(rng.integers(len(held)))
        histories.add(kernel.alternate(data, loss, start, 20, 0.0, 0.1)[1].tobytes())
    assert len(histories) == 1


@pytest.mark.slow
def test_freshly_compiled_kernels_give_the_numbers_of_cached_ones(tmp_path):
    script = (
        "from nca_core.studies.isnca_paper.toy import run_toys\n"
        "print(*(table.to_csv(float_format=float.hex) for table in run_toys(1, 4, 3)))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2)
    )
    assert any(tmp_path.rglob("*.nbc"))
    assert fresh == cached


def test_a_default_fit_that_keeps_the_priors_strengths_needs_no_compiler():
    script = """
import sys, numpy as np, pandas as pd, nca_core
rng = np.random.default_rng(0)
genes = [f"G{number}" for number in range(300)]
network = pd.DataFrame({"source": rng.choice(list("ABCDEF"), 300), "target": genes})
fit = nca_core.fit(pd.DataFrame(rng.normal(size=(300, 8)), genes), network)
assert fit.settings["trust"] == 0 and fit.regulators["identifiable"].all()
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_kernel_is_compiled_the_one_way():
    package = Path(nca_core.__file__).parent
    own_way = re.compile(r"\b(n?jit|vectorize|guvectorize)\(|fastmath=")
    found = [path.name for path in package.rglob("*.py") if own_way.search(path.read_text("utf-8"))]
    assert found == ["compiled.py"]
