import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as they are, and return the path."""

    def save(content, name="input.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
