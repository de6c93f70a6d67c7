import numpy as np
import pandas as pd
import pytest

from nca_core.names import find_names, match_key

PIECES = [*"aAbB1 -\t\x1c\xa0\0", "ß", "ss", "\uff21", "\u212a", "k"]


@pytest.mark.parametrize("odd", [[], [1, 2.5], ["a\udc80"]])
@pytest.mark.parametrize("seed", range(3))
def test_names_are_found_as_by_comparing_every_key(seed, odd):
    rng = np.random.default_rng(seed)
    words = ["".join(PIECES[at] for at in row) for row in rng.integers(len(PIECES), size=(600, 3))]
    ids, names = list(dict.fromkeys(words[:300])) + odd, [*words[300:], "1"]
    by_key = dict(sorted(zip(match_key(ids), ids, strict=True), key=lambda p: str(p[1]))[::-1])
    pairs = zip(names, match_key(names), strict=True)
    expected = [name if name in ids else by_key.get(key) for name, key in pairs]
    places = find_names(pd.Index(ids, dtype=object), pd.Index(names, dtype=object))
    assert [ids[at] if at >= 0 else None for at in places] == expected
