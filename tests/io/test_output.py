import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nca_core.io.output import whole_file, write_table
from nca_core.io.results import read_records, read_texts
from nca_core.io.tables import read_expression, read_table


@pytest.mark.parametrize("name", ["table.tsv", "table.tsv.gz"])
def test_a_table_reads_back_exactly(tmp_path, name):
    rng = np.random.default_rng(0)
    n = 60_000
    table = pd.DataFrame(
        {
            "any": rng.normal(size=n) * 10.0 ** rng.integers(-30, 30, n),
            "whole": rng.integers(0, 9, n) * 10.0 ** rng.integers(0, 20, n),
            "gaps": rng.choice([np.nan, np.inf, 1.0], n),
            "count": rng.integers(-5, 5, n),
            "flag": rng.random(n) < 0.5,
            "date": "2020-03-01",
            "none": np.nan,
        },
        pd.Index([f"{i:05}" for i in range(n - 1)] + ["NA"], name="gene"),
    )
    write_table(table, tmp_path / name)
    first = (tmp_path / name).read_bytes()
    pd.testing.assert_frame_equal(
        read_records(tmp_path / name, index=True), table, check_exact=True
    )
    write_table(table, tmp_path / name)
    assert (tmp_path / name).read_bytes() == first


@pytest.mark.slow
@given(st.lists(st.text("'=+-@1.a \t\n\r\"é", min_size=1, max_size=5), min_size=1, max_size=6))
@settings(deadline=None, derandomize=True, max_examples=150)
def test_any_text_reads_back_and_none_is_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.tsv"
    write_table(pd.DataFrame({texts[0]: texts}), path)
    assert read_texts(path).to_dict("list") == {texts[0]: texts}
    with path.open(encoding="utf-8", newline="") as file:
        for (cell,) in csv.reader(file, delimiter="\t"):
            if cell.lstrip().startswith(tuple("=+-@")) and len(cell.lstrip()) > 1:
                assert np.isfinite(float(cell))


def test_the_readers_undo_the_escape(tmp_path):
    path = tmp_path / "table.tsv"
    write_table(pd.DataFrame({"-Dox": [-1.5]}, pd.Index(["=1+1"], name="@id")), path)
    assert path.read_text() == "'@id\t'-Dox\n'=1+1\t-1.5\n"
    assert read_expression(path).to_dict() == {"-Dox": {"=1+1": -1.5}}
    assert list(read_table(path)["@id"]) == ["=1+1"]


def test_an_empty_table_keeps_its_columns(tmp_path):
    write_table(pd.DataFrame(columns=["a", "b"]), tmp_path / "table.tsv")
    assert read_records(tmp_path / "table.tsv").to_dict("list") == {"a": [], "b": []}


def test_a_failed_write_leaves_the_old_file(saved):
    path = saved("old")
    with pytest.raises(RuntimeError), whole_file(path) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
