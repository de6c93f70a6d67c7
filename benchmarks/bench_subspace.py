"""The subspace solvers against the same mathematics done as the papers print it, in CPU time."""

import sys
from functools import partial

import numpy as np
from scipy import linalg, optimize
from threadpoolctl import threadpool_limits
from timing import cpu_seconds, report, run_process

from nca_core.solvers.methods import METHODS
from nca_core.solvers.ninca import joint_subspace
from nca_core.solvers.options import MethodOptions
from nca_core.solvers.subspace import complete, required_signs, separate
from nca_core.studies.planted import Planting, plant

SMALL, USUAL, TENFOLD = (200, 10, 24), (5000, 60, 100), (50_000, 60, 100)


def simulate(size):
    return plant(Planting(*size, regulators_per_gene=3, noise=0.1), np.random.default_rng(0))


def solve(method, instance):
    return METHODS[method].solver.solve(instance.expression, instance.pattern, MethodOptions())


def columns(pattern):
    for regulator in range(pattern.n_regulators):
        edges = pattern.edges_of(regulator)
        yield edges, pattern.gene[edges]


def fastnca_by_svd(expression, pattern):
    basis = separate(expression, pattern.n_regulators, "fastnca")
    strengths = np.empty(pattern.n_edges)
    for edges, targets in columns(pattern):
        free = np.linalg.svd(np.delete(basis, targets, axis=0), full_matrices=False).Vh[-1]
        strengths[edges] = basis[targets] @ free
    return complete(expression, pattern, strengths)


def null_space_forms(expression, pattern):
    """Each regulator's edges, and C C^T at its targets."""
    null_space = np.linalg.svd(expression).U[:, pattern.n_regulators :]
    for edges, targets in columns(pattern):
        rows = null_space[targets]
        yield edges, rows @ rows.T


def nnnca_by_null_space(expression, pattern):
    strengths = required_signs(pattern)
    for edges, form in null_space_forms(expression, pattern):
        root = linalg.cholesky(form) * strengths[edges]
        strengths[edges] *= 1 + optimize.nnls(root, -root.sum(axis=1))[0]
    return complete(expression, pattern, strengths)


def ninca_by_null_space(expression, pattern):
    strengths = np.empty(pattern.n_edges)
    for edges, form in null_space_forms(expression, pattern):
        strengths[edges] = linalg.solve(form, np.ones(len(edges)), assume_a="pos")
    solution = complete(expression, pattern, strengths)
    solution.instruments = joint_subspace(pattern.matrix(solution.strengths).toarray(), expression)
    solution.activities = solution.projection().activities(pattern, expression)
    return solution


BASELINES = {
    "fastnca": ("a thin SVD for each regulator", fastnca_by_svd),
    "nnnca": ("an explicit null-space basis", nnnca_by_null_space),
    "ninca": ("an explicit null-space basis", ninca_by_null_space),
    "posnca": (None, None),
}


def compare(method, instance):
    """Time a method and its baseline, after checking that they give the same answer."""
    name, baseline = BASELINES[method]
    (seconds,) = cpu_seconds(partial(solve, method, instance), rounds=15 if baseline else 1)
    if baseline is None:
        return seconds, None, None
    answers = []
    given = (instance.expression, instance.pattern)
    (slow,) = cpu_seconds(lambda: answers.append(baseline(*given)), rounds=1)
    ours = solve(method, instance).strengths
    np.testing.assert_allclose(np.abs(ours), np.abs(answers[0].strengths), atol=1e-6)
    return seconds, name, slow


def main():
    jobs = [(method, size) for method in BASELINES for size in (SMALL, USUAL, TENFOLD)]
    jobs.remove(("posnca", TENFOLD))
    times = {}
    for method, size in jobs:
        _, peak = run_process([sys.executable, __file__, method, *size])  # For its memory alone.
        instance = simulate(size)
        if size == TENFOLD:
            (seconds,) = cpu_seconds(partial(solve, method, instance), rounds=5)
            versus = ["12 times its time on 5,000 genes", 12 * times[method, USUAL]]
        else:
            seconds, *versus = compare(method, instance)
        times[method, size] = seconds
        job = "{}, simulated {:,} genes x {} regulators x {} samples".format(method, *size)
        report(job, seconds, peak, *versus)


if __name__ == "__main__":
    with threadpool_limits(1):
        if len(sys.argv) > 1:
            solve(sys.argv[1], simulate(map(int, sys.argv[2:])))
        else:
            main()
