import json

import anndata
import pandas as pd
import pytest
from networks import planted

import nca_core
from nca_core.cli import main
from nca_core.io.results import read_numbers, read_records


@pytest.fixture
def files(tmp_path, monkeypatch):
    expression, network, _ = planted(noise=0.2)
    monkeypatch.chdir(tmp_path)
    expression.to_csv("expression.csv", index_label="gene")
    network.to_csv("network.csv", index=False)
    return expression, network


def nca(line):
    return main(line.split())


def test_fit_writes_the_librarys_result_with_its_provenance(files, tmp_path):
    assert nca("fit expression.csv network.csv -o out --method gnca_r --option ridge=1e-2") == 0
    expected = nca_core.fit(*files, "gnca_r", ridge=0.01)
    written = read_numbers("out/activities.tsv")
    pd.testing.assert_frame_equal(written, expected.activities, check_index_type=False)
    record = json.loads((tmp_path / "out/provenance.json").read_text())
    assert record["settings"]["ridge"] == 0.01
    assert set(record["inputs"]) == {"expression.csv", "network.csv"}


def test_contrasts_and_validation_are_written_and_never_left_stale(files, tmp_path):
    sheet = pd.DataFrame({"Sample": files[0].columns, "Condition": list("AB") * 6})
    sheet.to_csv("samples.csv", index=False, sep=";")
    assert (
        nca("fit expression.csv network.csv -o out --samples samples.csv --contrast B A --validate")
        == 0
    )
    assert set(read_records("out/contrasts.tsv")["contrast"]) == {"B_vs_A"}
    assert read_records("out/prior_validation.tsv").at[0, "p_value"] < 0.01
    assert nca("fit expression.csv network.csv -o out --method nca") == 0
    left = {path.stem for path in (tmp_path / "out").iterdir()}
    assert not left & {"contrasts", "prior_validation", "uncertainty"}


def test_h5ad_in_and_out_and_a_model_applied(files):
    data = anndata.AnnData(files[0].T)
    data.obs["donor"] = list("xy") * 6
    data.write_h5ad("cells.h5ad")
    assert nca("fit cells.h5ad network.csv -o out") == 0
    assert nca("apply out/model.npz cells.h5ad -o again") == 0
    for folder in ("out", "again"):
        result = anndata.read_h5ad(f"{folder}/activities.h5ad")
        assert result.shape == (12, 6)
        assert result.obs["donor"].tolist() == data.obs["donor"].tolist()
    assert nca("apply out/model.npz cells.h5ad -o out") == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit absent.csv network.csv -o out", "absent.csv"),
        ("fit expression.csv network.csv -o out --method ncaa", "Did you mean 'nca'"),
        ("fit expression.csv other.csv -o out", "expression.csv with other.csv: Only 0"),
        ("fit expression.csv network.csv -o network.csv", "network.csv"),
        ("fit scores.tsv network.csv -o .", "would replace the input"),
        ("check network.csv --samples 0", "number of samples"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(files, tmp_path, capsys, line, words):
    (tmp_path / "other.csv").write_text("source,target\nA,x\n")
    files[0].to_csv("scores.tsv", sep="\t", index_label="gene")
    before = set(tmp_path.rglob("*"))
    assert nca(line) == 2
    assert words in capsys.readouterr().err
    assert set(tmp_path.rglob("*")) == before


def test_check_reports_the_criteria_and_the_ways_out(files, capsys):
    assert nca("check network.csv --samples 12") == 0
    assert "meets the three" in capsys.readouterr().out
    assert nca("check network.csv --samples 1 -o check.tsv") == 0
    assert "criterion 3" in capsys.readouterr().out
    assert read_records("check.tsv")["part"].nunique() > 1
    assert nca("check network.csv --samples 1 -o network.csv") == 2
    assert len(nca_core.read_network("network.csv")) == len(files[1])


def test_the_kao_files_run_as_they_are(real_data, tmp_path):
    kao = real_data / "tables/ecoli_kao2004"
    assert (
        main(["fit", f"{kao}/expression.tsv", f"{kao}/connectivity.tsv", "-o", str(tmp_path)]) == 0
    )
    assert read_numbers(tmp_path / "scores.tsv").shape == (16, 23)
