"""Bad samples are left out, turned or refused by name, and good ones are let be."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nca_core import InputError
from nca_core.expression.design import assign_controls
from nca_core.expression.options import Preprocessing
from nca_core.expression.preprocess import pass_ratios, preprocess
from nca_core.expression.sheet import parse_sheet

SAMPLES = ["c1", "c2", "c3", "t1", "t2", "t3"]


def sheet(samples, conditions=None):
    conditions = conditions or [name[0] for name in samples]
    return parse_sheet(pd.DataFrame({"sample": list(samples), "condition": conditions}))


def run(values, **options):
    design = assign_controls(sheet(values.columns), "c")
    return preprocess(values, design, None, Preprocessing(**options))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def arrays(rng):
    values = rng.normal(7, 2.5, (1000, 1)) + rng.normal(0, 0.2, (1000, 6))
    return pd.DataFrame(values, [f"g{n:04}" for n in range(1000)], SAMPLES)


@pytest.fixture
def counts(arrays, rng):
    return (2**arrays).apply(rng.poisson).astype(float)


def thinned(counts, share, rng):
    return rng.binomial(counts.astype(int), share).astype(float)


FAULTS = {
    "failed": ("counts", lambda x, r: thinned(x.t3, 0.0005, r), "failed library"),
    "shallow": ("counts", lambda x, r: thinned(x.t3, 0.01, r), "failed library"),
    "failed and rescaled": ("counts", lambda x, r: thinned(x.t3, 0.002, r) * 500, "failed library"),
    "no reads": ("counts", lambda x, r: 0.0, "failed library"),
    "copy": ("counts", lambda x, r: x.t1, "copy of t1"),
    "doubled copy": ("counts", lambda x, r: 2 * x.t1, "copy of t1"),
    "rounded copy": ("arrays", lambda x, r: (x.t2 + 0.3).round(2), "copy of t2"),
    "missing": ("arrays", lambda x, r: x.t3.where(x.t3 > 9), r"lacks \d+% of its values"),
    "missing counts": ("counts", lambda x, r: x.t3[:100], "lacks 90%"),
    "scrambled": ("arrays", lambda x, r: r.permutation(x.t3), "resembles no other"),
    "p-values": ("arrays", lambda x, r: r.random(1000), "resembles no other"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_sample_is_as_if_never_listed(request, fault, rng):
    kind, spoil, reason = FAULTS[fault]
    values = request.getfixturevalue(kind)
    result = run(values.assign(t3=spoil(values, rng)))
    assert_frame_equal(result.replicates, run(values.drop(columns="t3")).replicates)
    warnings = pd.Series([check.text for check in result.steps.checks if not check.ok])
    assert warnings.str.contains(f"t3 is left out: it .*{reason}").tolist() == [True]


def test_a_copy_in_another_group_stops_the_run(counts):
    copied = counts.assign(t3=counts["c1"])
    with pytest.raises(InputError, match=r"c1 \(c\) and t3 \(t\) hold the same values"):
        run(copied)
    assert len(run(copied, check_samples=False).samples) == 6


def test_a_group_of_failed_libraries_stops_the_run(counts, rng):
    counts[["t1", "t2", "t3"]] = thinned(counts[["t1", "t2", "t3"]], 0.001, rng)
    with pytest.raises(InputError, match="No usable sample is left in t: t1 is a failed library"):
        run(counts)


def test_a_smaller_library_and_another_tissue_are_good(counts, rng):
    counts["c1"] = thinned(counts["c1"], 0.15, rng)
    counts.iloc[:300, 3:] = 0
    assert len(run(counts).samples) == 6


def test_two_measures_of_one_sample_are_no_replicates(counts):
    both = counts.add_suffix("_count").join((counts / 7.3).add_suffix("_FPKM"))
    with pytest.raises(InputError, match="c1_FPKM and c1_count"):
        run(both)


@pytest.fixture
def two_colours(arrays, rng):
    """Ratios of drug to vehicle, and the same with the first, third and fifth arrays swapped."""
    ratios = (arrays * 0).add(rng.normal(0, 0.4, 1000), axis=0) + rng.normal(0, 0.3, (1000, 6))
    return ratios, ratios * ([-1, 1] * 3)


DRUG_FIRST, DRUG_SECOND = ["vehicle", "drug"] * 3, ["drug", "vehicle"] * 3
SERIES = {
    "titles": {"title": ["a dye-swap", "a"] * 3},
    "channels": {"source_name": DRUG_FIRST, "source_name_ch2": DRUG_SECOND},
    "red over green": {"source_name": DRUG_SECOND, "source_name_ch2": DRUG_FIRST, "label": "Cy3"},
    "labels follow the sources": {
        "source_name": DRUG_FIRST,
        "source_name_ch2": DRUG_SECOND,
        "label": ["Cy3", "Cy5"] * 3,
    },
    "labels alone": {
        "source_name": "drug",
        "source_name_ch2": "vehicle",
        "label": ["Cy3", "Cy5"] * 3,
    },
}


@pytest.mark.parametrize("told_by", SERIES)
def test_swapped_arrays_are_turned_once(two_colours, told_by):
    metadata, replicates = pd.DataFrame(SERIES[told_by], SAMPLES), sheet(SAMPLES, ["drug"] * 6)
    for values in two_colours:
        result = pass_ratios(values, replicates, None, Preprocessing(), metadata=metadata)
        assert np.allclose(result.log_ratios["drug"], two_colours[0].mean(axis=1))


def test_without_metadata_the_user_says_which_are_swapped(two_colours):
    ratios, swapped = two_colours
    replicates = sheet(SAMPLES, ["drug"] * 6)
    with pytest.raises(InputError, match=r"c1, c3, t2 and c2, t1, t3 .*`swapped:`"):
        pass_ratios(swapped, replicates, None, Preprocessing())
    result = pass_ratios(swapped, replicates, None, Preprocessing(swapped=["c1", "c3", "t2"]))
    assert np.allclose(result.log_ratios["drug"], ratios.mean(axis=1))


def test_ratios_to_the_controls_own_mean_are_no_dye_swap(arrays):
    arrays = arrays.drop(columns="c3")
    ratios = arrays.sub(arrays[["c1", "c2"]].mean(axis=1), axis=0).round(3)
    assert (
        pass_ratios(ratios, sheet(ratios.columns), None, Preprocessing()).log_ratios.shape[1] == 2
    )


def test_a_swap_that_no_replicate_can_confirm_stops_the_run(two_colours):
    metadata, apart = pd.DataFrame(SERIES["titles"], SAMPLES), sheet(SAMPLES, SAMPLES)
    with pytest.raises(InputError, match="exchanged in c1, c3, t2, and no replicate"):
        pass_ratios(two_colours[1], apart, None, Preprocessing(), metadata=metadata)


def test_a_failed_library_is_found_in_log_cpm(counts, rng):
    counts["t3"] = thinned(counts["t3"], 0.001, rng)
    assert "t3" not in run(np.log2((counts + 0.5) / counts.sum() * 1e6)).replicates


def test_replicates_that_were_centred_are_no_dye_swap(arrays):
    three = arrays[["c1", "t1", "t2"]]
    centred = three.sub(three.mean(axis=1), axis=0)
    assert pass_ratios(centred, sheet(centred.columns), None, Preprocessing()).log_ratios.size
