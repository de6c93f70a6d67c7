"""Which activities the network and the number of samples determine, up to scale.

A regulator is determined if, at generic strengths and activities, the null space of the Jacobian of
(A, P) -> AP moves its activities by scale alone.
"""

from enum import IntEnum

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from nca_core.arrays import Bools, Floats, Ints
from nca_core.network.pattern import Pattern

MOST_UNKNOWNS = 2500
"""The most activities for which the reduced Hessian is ever formed; its use is cubic in them."""
FEW_SAMPLES = 4


class Verdict(IntEnum):
    UNDETERMINED = 0
    DETERMINED = 1
    NOT_SHOWN = 2


def identify(pattern: Pattern, n_samples: int, confounded: Bools) -> Ints:
    """A Verdict for each regulator. `confounded` marks those that criteria 1 and 2 rule out.

    With at least as many samples as regulators, those criteria decide. Otherwise a cheap sufficient
    test settles what it can, and the Jacobian the rest if they are few enough.
    """
    verdicts = np.where(confounded, Verdict.UNDETERMINED, Verdict.DETERMINED)
    if n_samples < 2:
        return np.full_like(verdicts, Verdict.UNDETERMINED)
    if n_samples >= pattern.n_regulators:
        return verdicts
    unsettled = ~_pinned(pattern, n_samples)
    open_question = unsettled & ~confounded
    if unsettled.sum() * n_samples > MOST_UNKNOWNS:
        verdicts[open_question] = Verdict.NOT_SHOWN
    elif open_question.any() and not _fewer_suffice(pattern, n_samples, unsettled):
        verdicts[_moved(pattern, n_samples, unsettled)] = Verdict.UNDETERMINED
    return verdicts


def separable(pattern: Pattern) -> Bools:
    """The regulators that are determined if the strengths are the prior's signs.

    The signs of any other are a combination of other regulators' signs.
    """
    signs = pattern.matrix(np.where(pattern.sign == 0, 1.0, pattern.sign))
    return _null_shares((signs.T @ signs).toarray()) < 1e-10


def _pinned(pattern: Pattern, n_samples: int) -> Bools:
    """Regulators shown to be determined, one after another.

    A gene whose other regulators are all determined confines any change in the last one's
    activities to the span of its regulators' activities. While they fit in the sample space
    together, two such spans meet in the span of the regulators that they share. When only the
    regulator itself is left, it is determined.
    """
    start, regulator = pattern.gene_start.tolist(), pattern.regulator.tolist()
    waiting = np.diff(pattern.gene_start)
    pinned = np.zeros(pattern.n_regulators, bool)
    spans: dict[int, set[int]] = {}
    ready = np.flatnonzero(waiting == 1).tolist()
    for gene in ready:
        members = set(regulator[start[gene] : start[gene + 1]])
        last = next((r for r in members if not pinned[r]), None)
        if last is None or len(members) >= n_samples:
            continue
        span = spans.setdefault(last, members)
        if len(span | members) <= n_samples:
            span &= members
        elif len(members) < len(span):
            span = spans[last] = members
        if len(span) == 1:
            pinned[last] = True
            targets = pattern.gene[pattern.edges_of(last)]
            waiting[targets] -= 1
            ready += targets[waiting[targets] == 1].tolist()
    return pinned


def _fewer_suffice(pattern: Pattern, n_samples: int, unsettled: Bools) -> bool:
    """Whether some of the samples already determine all of these regulators.

    Those samples then fix the strengths, and the strengths fix every further sample's activities.
    The test is cubic in the samples, so trying up to half of them adds a seventh to it at most.
    """
    count = FEW_SAMPLES
    while 2 * count <= n_samples:
        if not _moved(pattern, count, unsettled).any():
            return True
        count *= 2
    return False


def _moved(pattern: Pattern, n_samples: int, unsettled: Bools) -> Bools:
    """The unsettled regulators that the Jacobian's null space moves other than by scale."""
    from nca_core.solvers.second_order import reduced_hessian

    rng = np.random.default_rng(0)
    strengths = rng.uniform(0.5, 1.5, pattern.n_edges) * rng.choice([-1, 1], pattern.n_edges)
    activities = rng.standard_normal((pattern.n_regulators, n_samples))
    activities /= np.linalg.norm(activities, axis=1, keepdims=True)
    block = np.where(unsettled, np.cumsum(unsettled) - 1, -1)
    complete = np.zeros((pattern.n_genes, n_samples), bool)
    hessian = reduced_hessian(
        pattern.gene_start, pattern.regulator, complete, strengths, activities, block
    )
    for place, profile in enumerate(activities[unsettled]):
        own = slice(place * n_samples, (place + 1) * n_samples)
        hessian[own, own] += np.outer(profile, profile)  # takes scaling out of the null space
    moved = np.zeros(pattern.n_regulators, bool)
    moved[unsettled] = _null_shares(hessian).reshape(-1, n_samples).sum(axis=1) > 1e-10
    return moved


def _null_shares(matrix: Floats) -> Floats:
    """How much of each axis lies in the null space of a semidefinite matrix, which is overwritten.

    Cholesky's method with pivoting ends on [U V], whose null space is spanned by [-U^-1 V; I].
    """
    negligible = 1e-12 * np.linalg.norm(matrix, np.inf)
    factor, order, rank, _ = dpstrf(matrix.T, negligible, overwrite_a=True)
    shares = np.zeros(len(matrix))
    if rank < len(matrix):
        tied = solve_triangular(factor[:rank, :rank], factor[:rank, rank:], check_finite=False)
        basis = np.linalg.qr(np.vstack([-tied, np.eye(len(matrix) - rank)])).Q
        shares[order - 1] = (basis**2).sum(axis=1)
    return shares
