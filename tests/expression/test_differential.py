import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from nca_core import InputError
from nca_core.config.datasets import Dataset, GeneFilter
from nca_core.config.settings import load_config
from nca_core.expression.design import assign_controls
from nca_core.expression.differential import compare_groups, count_changes, select_genes
from nca_core.expression.sheet import parse_sheet


def course(n_times, replicates, n_genes=300):
    """One control array. Gene k falls at the first k times, for k up to n_times."""
    times = [0, *np.repeat(np.arange(1, n_times + 1), replicates)]
    sheet = pd.DataFrame({"sample": [f"s{n}" for n in range(len(times))], "time": times})
    values = np.random.default_rng(0).normal(0, 0.05, (n_genes, len(times)))
    for gene in range(n_times + 1):
        values[gene] -= 2 * sheet["time"].between(1, gene)
    return pd.DataFrame(values, columns=sheet["sample"]), assign_controls(parse_sheet(sheet), "0")


def passing(*arguments, **options):
    passes = select_genes(*arguments, **options).passes
    return passes.index[passes.any(axis=1)].tolist()


@pytest.mark.parametrize("test", ["ordinary", "moderated"])
def test_more_than_two_time_points(test):
    assert passing(*course(4, 2), GeneFilter(test=test)) == [3, 4]
    assert passing(*course(4, 2), GeneFilter(test=test, min_times=2)) == [2, 3, 4]


def test_a_short_design_is_not_emptied():
    assert passing(*course(2, 3), GeneFilter()) == [1, 2]


def test_a_large_change_must_also_beat_its_noise():
    values, design = course(4, 2)
    values.iloc[4, 1:] += [9, -9] * 4
    assert passing(values, design, GeneFilter()) == [3]
    assert passing(values, design, GeneFilter(test="none")) == [3, 4]


def test_two_groups_give_students_test():
    values, design = course(1, 4)
    expected = stats.ttest_ind(values.iloc[:, 1:], values.iloc[:, :1], axis=1).pvalue
    assert_allclose(compare_groups(values, design, moderated=False)[1]["1h"], expected)


def test_no_replicates():
    with pytest.raises(InputError, match=r"No group has replicates.*fold change alone"):
        select_genes(*course(4, 1), GeneFilter())
    assert passing(*course(4, 1), GeneFilter(test="none")) == [3, 4]
    assert passing(*course(4, 1), GeneFilter(), required=False) == [3, 4]


def test_an_empty_filter_is_an_error_only_if_a_fit_needs_it():
    with pytest.raises(InputError, match="No gene passes"):
        select_genes(*course(4, 2), GeneFilter(fold_change=100))
    assert passing(*course(4, 2), GeneFilter(fold_change=100), required=False) == []


def test_changes_are_counted_by_direction():
    values, design = course(4, 2)
    counts = count_changes(select_genes(values, design, GeneFilter()).changed, design)
    assert counts[["down", "up"]].to_numpy().tolist() == [[4, 0], [3, 0], [2, 0], [1, 0]]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"control": 0}, [False, True]),
        ({"control": 0, "filter": True}, [True, True]),
        ({"control": 0, "filter": False}, [False, False]),
        ({}, [False, False]),
    ],
)
def test_which_methods_are_filtered(keys, expected):
    assert list(map(Dataset(geo="GSE1", **keys).filters, [True, False])) == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "Give `table`"),
        ({"geo": "GDS507"}, "must be a GSE accession"),
        ({"geo": "GSE1", "filter": {"p": 0.01}}, "filter needs `samples` and `control`"),
        ({"geo": "GSE1", "samples": {"condition": "a("}}, "not a regular expression"),
        ({"geo": "GSE1", "samples": "absent.tsv"}, "no file absent.tsv"),
        ({"geo": "GSE1", "time_unit": "fortnight"}, "Unknown time unit"),
    ],
)
def test_faulty_settings(keys, message):
    with pytest.raises(InputError, match=message):
        load_config({"datasets": {"mine": keys}})
