import gzip
import io
import subprocess
import sys
import zipfile

import pytest
from input_files import workbook

from nca_core import InputError, limits
from nca_core.io.tables import read_expression

# After the imports, the reader may map 400 MB more.
CAPPED = """
import resource, sys
from nca_core import InputError
from nca_core.io import tables, workbook
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 400_000_000
resource.setrlimit(resource.RLIMIT_AS, (size, size))
for path in sys.argv[1:]:
    try:
        tables.read_expression(path)
    except InputError as error:
        print(error)
"""


def with_sheet(change):
    """A workbook whose sheet's XML has been changed."""
    content = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(s=[["gene", "a"], ["x", 1]]))) as old,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return content.getvalue()


def declaring_size(archive, size):
    """The zip archive, with its last part said to unpack to `size` bytes."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + size.to_bytes(4, "little") + archive[at + 4 :]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_bombs_are_refused_under_a_memory_cap(saved):
    bombs = {
        "bytes in a file": gzip.compress((b"x" * 10_000 + b"\t0\n") * 1000) * 1000,
        "bytes in a line": gzip.compress(bytes(10_000_000)) * 1000,
        "lines": gzip.compress(b"x\t1\n" * 2_000_000) * 100,
        "cells in a table": gzip.compress((b"x" + b"\t0" * 5000 + b"\n") * 1000) * 150,
        "cells in a worksheet": with_sheet(lambda xml: xml.replace(b'"B2"', b'"XFD1048576"')),
        "bytes in a workbook": declaring_size(with_sheet(bytes), 3_000_000_000),
    }
    paths = [saved(content, f"bomb{number}") for number, content in enumerate(bombs.values())]
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for unit, message in zip(bombs, run.stdout.splitlines(), strict=True):
        assert "past the limit" in message and unit in message


def test_a_workbook_that_understates_its_size_is_refused(saved):
    with pytest.raises(InputError, match="not a readable workbook"):
        read_expression(saved(declaring_size(with_sheet(bytes), 10)))


def test_too_many_columns(saved):
    with pytest.raises(InputError, match="200,000 columns"):
        read_expression(saved("a," * limits.COLUMNS.most + "b\n"))


def test_a_tightly_packed_file_within_the_limits_is_read(saved):
    rows = gzip.compress((b"x" * 1000 + b"\t1\n") * 1000) * 70
    assert read_expression(saved(gzip.compress(b"gene\ta\n") + rows)).shape == (70_000, 1)
