import itertools

import pandas as pd
import pytest

from nca_core.plots.activities import draw_heatmap, draw_profiles


@pytest.mark.parametrize("draw", [draw_heatmap, draw_profiles])
def test_long_sample_names_leave_room_for_the_data(draw):
    samples = [f"A549_TGFB_24_HOURS_REPLICATE_{number}" for number in range(6)]
    table = pd.DataFrame(itertools.product("ABCD", samples), columns=["label", "sample"])
    figure = draw(table.assign(activity=range(24), time=float("nan")), "title")
    figure.draw_without_rendering()
    assert figure.axes[0].get_position().height * figure.get_figheight() > 1
