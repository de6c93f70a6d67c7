"""Small networks and planted data for the tests."""

import numpy as np
import pandas as pd

# The two toy networks of the ISNCA paper, genes x regulators, with its divisions.
TOY_1 = np.array([[1, 1], [1, 1], [1, 0], [0, 1]])
TOY_2 = np.array(
    [
        [1, 1, 0, 0],
        [1, 0, 0, 0],
        [0, 1, 0, 0],
        [0, 0, 1, 0],
        [1, 0, 1, 1],
        [0, 1, 1, 0],
        [0, 1, 0, 1],
    ]
)
TOY_PARTS = {2: [["TF1"], ["TF2"]], 4: [["TF1", "TF2"], ["TF3", "TF4"]]}


def labelled(matrix):
    genes, regulators = matrix.shape
    return pd.DataFrame(
        matrix, [f"G{g + 1}" for g in range(genes)], [f"TF{r + 1}" for r in range(regulators)]
    )


def random_pattern(rng, most_genes=9, most_regulators=6):
    """A small 0/1 matrix in which every regulator has a target."""
    shape = rng.integers(1, most_genes + 1), rng.integers(1, most_regulators + 1)
    matrix = rng.random(shape) < rng.uniform(0.1, 0.6)
    matrix[rng.integers(shape[0], size=shape[1]), np.arange(shape[1])] = True
    return matrix.astype(int)


def planted(seed=0, genes=120, regulators=6, samples=12, noise=0.0):
    """Expression, a signed edge list, and the true activities. Each gene has two regulators."""
    rng = np.random.default_rng(seed)
    chosen = rng.random((genes, regulators)).argsort(axis=1) < 2
    strengths = labelled(
        chosen * rng.uniform(0.5, 1.5, chosen.shape) * rng.choice([-1, 1], chosen.shape)
    )
    names = [f"s{k + 1}" for k in range(samples)]
    activities = pd.DataFrame(rng.normal(size=(regulators, samples)), strengths.columns, names)
    expression = strengths @ activities + noise * rng.normal(size=(genes, samples))
    gene, regulator = np.nonzero(chosen)
    network = pd.DataFrame(
        {
            "source": strengths.columns[regulator],
            "target": strengths.index[gene],
            "weight": np.sign(strengths.to_numpy()[gene, regulator]),
        }
    )
    return expression, network, activities


def correlations(fitted, truth):
    return fitted.loc[truth.index].corrwith(truth, axis=1).to_numpy()
