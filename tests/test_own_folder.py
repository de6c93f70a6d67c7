"""`-o` replaces what nca wrote, and nothing else."""

import errno
import random
from contextlib import suppress

import pytest

from nca_core.errors import InputError, describe
from nca_core.io.output import own_folder, whole_file


def write(folder, names, text, inputs=()):
    with own_folder(folder, inputs) as path_for:
        for name in names:
            path_for(name).write_text(text)


def content(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != ".nca-written"}


def test_a_second_run_replaces_and_removes_only_its_own_files(tmp_path):
    write(tmp_path, ["a", "b", "edited", "read"], "first")
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "edited").write_text("mine")
    write(tmp_path, ["a", "c"], "second", inputs=[tmp_path / "read"])
    kept = {"notes": "mine", "edited": "mine", "read": "first"}
    assert content(tmp_path) == {"a": "second", "c": "second"} | kept


@pytest.mark.parametrize("name", ["summary.tsv", "provenance.json"])
def test_a_file_that_nca_did_not_write_stops_every_write(tmp_path, name):
    write(tmp_path, ["a", "b"], "first")
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        write(tmp_path, ["a", name], "second")
    assert content(tmp_path) == {"a": "first", "b": "first", name: "mine"}


def test_an_input_is_never_replaced_under_any_of_its_names(tmp_path):
    write(tmp_path / "out", ["a"], "first")
    (tmp_path / "link").symlink_to(tmp_path / "out/a")
    with pytest.raises(InputError, match="replace the input"):
        write(tmp_path / "out", ["a"], "second", inputs=[tmp_path / "link"])
    assert content(tmp_path / "out") == {"a": "first"}


def test_a_link_is_never_taken_for_a_result(tmp_path):
    write(tmp_path / "out", ["a"], "first")
    (tmp_path / "out/a").rename(tmp_path / "a")
    (tmp_path / "out/a").symlink_to(tmp_path / "a")
    (tmp_path / "out/b").symlink_to(tmp_path / "nowhere")
    for name in "ab":
        with pytest.raises(InputError, match="did not write"):
            write(tmp_path / "out", [name], "second")


@pytest.mark.parametrize("seed", range(30))
def test_every_planted_byte_stays_where_it_was(tmp_path, seed):
    rng, planted = random.Random(seed), {}
    names = [*"abcdefgh", ".1.a"]
    for turn in range(12):
        if rng.random() < 0.4:
            path = tmp_path / rng.choice([*names, ".nca-written"])
            with path.open("ab") as file:
                file.write(rng.randbytes(8))
            planted[path] = path.read_bytes()
        chosen = rng.sample(names, 2)
        if any(tmp_path / name in planted for name in chosen):
            before = {path: path.read_bytes() for path in tmp_path.iterdir()}
            with pytest.raises(InputError):
                write(tmp_path, chosen, str(turn))
            assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        else:
            with suppress(InputError):  # A damaged journal proves less.
                write(tmp_path, chosen, str(turn))
        assert all(path.read_bytes().startswith(content) for path, content in planted.items())


def test_a_failed_write_names_its_file_and_leaves_nothing(tmp_path):
    with pytest.raises(OSError) as failure, whole_file(tmp_path / "table.tsv") as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert describe(failure.value) == f"{tmp_path / 'table.tsv'}: No space left on device."
    assert content(tmp_path) == {}
