import pytest

from nca_core import InputError
from nca_core.pipeline.config_file import check_config_file


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed: 1\nname: a\n'seed': 2\n", "'seed' is on line 1 and again on line 3"),
        (b"datasets:\n  a: {table: x}\n  a: {table: y}\n", "'a' is on line 2 and again on line 3"),
        (b'{"seed": 1,\n "seed": 2}', "'seed' is on line 1 and again on line 2"),
        (b"datasets:\n\ta: {}\n", "line 2, column 1"),
        (b"name: a\n---\nseed: 2\n", "single document"),
        (b"name: 2024-13-45\n", "not valid YAML"),
        (b"# nothing\n", "no settings"),
        (b"- name\n", "no settings"),
        ("name: é\n".encode("utf-16"), "Save it as UTF-8"),
        ("name: é\n".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_malformed_file_is_refused_by_name_and_cause(tmp_path, content, message):
    path = tmp_path / "mine.yaml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=message) as error:
        check_config_file(path)
    assert str(error.value).startswith(str(path))


def test_a_windows_file_that_overrides_a_merged_key_is_accepted(tmp_path):
    text = "\ufeffmethods:\r\n  nca: &a {max_iter: 1}\r\n  robnca: {<<: *a, max_iter: 2}"
    (tmp_path / "windows.yaml").write_bytes(text.encode())
    check_config_file(tmp_path / "windows.yaml")
