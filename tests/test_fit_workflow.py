import numpy as np

from nca_core.io.results import read_numbers, read_records
from nca_core.io.tables import read_expression
from nca_core.network.sources import read_network


def test_isnca_keeps_every_measured_tfacts_regulator_on_the_tgf_beta_ratios(
    real_data, run_workflow, tmp_path
):
    table = real_data / "tables/tgfb_time_course/log2_ratios.tsv.gz"
    run_workflow(
        {
            "name": "run",
            "mirror": str(real_data / "mirror"),
            "datasets": {"tgfb": {"table": str(table)}},
            "priors": {"tfacts": {"source": "tfacts"}},
            "methods": {"isnca": {}},
        }
    )
    folder = tmp_path / "results/run/tgfb/tfacts/isnca"
    network = read_network(real_data / "mirror/Catalogues_2012-08-09_UTF8.txt")
    measured = network["target"].str.upper().isin(read_expression(table).index.str.upper())
    activities = read_numbers(folder / "activities.tsv")
    assert set(activities.index) == set(network.loc[measured, "source"])
    assert (np.diff(read_records(folder / "history.tsv")["objective"]) <= 0).all()
    for figure in ("heatmap", "profiles", "convergence"):
        assert (folder / f"figures/{figure}.pdf").stat().st_size > 1000
