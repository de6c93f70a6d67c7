"""Link ranking on one thread: RIMC against dense multiplicative updates, scaling, and top-k."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import report, run_process

from nca_core import fit_links
from nca_core.links.descent import factorise
from nca_core.links.labels import graph_of
from nca_core.links.simulation import simulate_links

ROWS, COLUMNS, LINKS, RANK, PENALTY = 6540, 2148, 46934, 100, 0.3


def planted(scale, columns=COLUMNS):
    """Simulated links at the paper's size, with `scale` times its rows and links."""
    shape = round(scale * ROWS), round(columns)
    return simulate_links(0, shape, round(scale * LINKS), (342, 200), RANK, 0.003, 0.03)


def arrays(scale):
    data = planted(scale)
    graph = graph_of(data.links, data.row_features, data.column_features)
    x, y = (side.tables["features"].to_numpy() for side in (graph.rows, graph.columns))
    rng = np.random.default_rng(0)
    start = 0.01 * rng.random((x.shape[1], RANK)), 0.01 * rng.random((y.shape[1], RANK))
    return graph.links, x, y, start


def multiplicative(links, x, y, start, n_iter):
    """The paper's equations 31 and 39 in their cheapest order, with one dense residual a round."""
    w, h = start
    dense = links.toarray()
    for iteration in range(n_iter + 1):
        u, v = x @ w, y @ h
        residual = u @ v.T
        residual -= dense
        norms = np.sqrt(np.einsum("ij,ij->i", residual, residual))[:, None]
        of_w, of_h = (np.linalg.norm(factor, axis=1, keepdims=True) for factor in (w, h))
        if iteration == n_iter:
            return norms.sum() + PENALTY * (of_w.sum() + of_h.sum())
        w = w * (x.T @ (links @ v / norms)) / (x.T @ (u / norms) @ (v.T @ v) + PENALTY * w / of_w)
        u = x @ w
        du = u / norms
        h = h * (y.T @ (links.T @ du)) / (y.T @ v @ (u.T @ du) + PENALTY * h / of_h)
        w, h = np.maximum(w, 1e-100), np.maximum(h, 1e-100)  # Subnormal numbers would slow it.


def rimc(given, n_iter):
    return factorise(*given, robust=True, penalties=(PENALTY, PENALTY), max_iter=n_iter, tol=0)[2]


def timed(action):
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def dense_job():
    given = arrays(1)
    seconds, objective = timed(lambda: multiplicative(*given, 500))
    return seconds, objective, np.sqrt(given[0].sum(axis=1)).sum()


def target_job(target):
    given = arrays(1)
    history = rimc(given, 40).history
    if history[-1] > target:
        sys.exit(f"RIMC stopped at {history[-1]:.1f}, above the target of {target:.1f}.")
    needed = int(np.argmax(history <= target)) + 1
    return timed(lambda: rimc(given, needed))[0], needed


def iterations_job(scale):
    given = arrays(scale)
    rimc(given, 1)
    return [timed(lambda: rimc(given, 10))[0]]


def top_job(method, rows, columns):
    """Also the share of a hidden twentieth of the links that is among its row's ten best."""
    data = planted(rows / ROWS, columns)
    hidden = np.random.default_rng(0).random(len(data.links)) < 0.05
    tables = data.links[~hidden], data.row_features, data.column_features
    seconds, (by_row, _) = timed(lambda: fit_links(*tables, method=method).top(20))
    return seconds, len(data.links[hidden].merge(by_row.query("rank <= 10"))) / hidden.sum()


def results_job():
    """All that `nca rank` computes, for links that each come from one paper."""
    data = planted(1)
    links = data.links.assign(pubmed=np.random.default_rng(0).permutation(len(data.links)))
    tables = links, data.row_features, data.column_features
    return [timed(lambda: fit_links(*tables, references="pubmed").results())[0]]


def in_child(job, *arguments):
    """A job's numbers, the first of which is its CPU seconds, and the peak MB of its process."""
    with tempfile.NamedTemporaryFile() as answer:
        _, peak = run_process([sys.executable, __file__, answer.name, job.__name__, *arguments])
        return *map(float, Path(answer.name).read_text().split()), peak


def main():
    dense_seconds, target, zero_model, _ = in_child(dense_job)
    seconds, needed, peak = in_child(target_job, target)
    job = f"RIMC to the baseline's objective ({1 - target / zero_model:.0%} below zero's), "
    job += f"{needed:.0f} iterations"
    report(job, seconds, peak, "500 dense multiplicative iterations", dense_seconds)
    for scale in (0.1, 1, 10):
        report(f"RIMC, 10 iterations, {scale * ROWS:.0f} rows", *in_child(iterations_job, scale))
    sizes = [(ROWS, COLUMNS), (3 * ROWS, 3 * COLUMNS), (20_000, 1667), (60_000, 5000)]
    for method, (rows, columns) in [("rimc", sizes[0]), *(("auto", size) for size in sizes)]:
        seconds, found, peak = in_child(top_job, method, rows, columns)
        job = f"{method}, fit and top 20, {rows:,} x {columns:,}, {found:.3f} of hidden links found"
        report(job, seconds, peak)
    report("auto with PubMed ids: lists, reasons and back-test", *in_child(results_job))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        path, name, *words = sys.argv[1:]
        numbers = globals()[name](*(word if word.isalpha() else float(word) for word in words))
        Path(path).write_text(" ".join(map(str, numbers)))
