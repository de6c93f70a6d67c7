"""NCA as it is usually written, to measure against."""

import numpy as np


def sweep(expression, regulators_of, activities):
    """One least-squares solve a gene, then one for the activities. Returns A and P."""
    strengths = np.zeros((len(expression), len(activities)))
    for gene, own in enumerate(regulators_of):
        strengths[gene, own] = np.linalg.lstsq(activities[own].T, expression[gene])[0]
    return strengths, np.linalg.lstsq(strengths, expression)[0]


def regulator_lists(matrix):
    """Each gene's regulators, from a genes x regulators matrix."""
    return [np.flatnonzero(row) for row in matrix]
