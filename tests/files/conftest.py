import pytest

from foldwise.files import delimited, formats
from foldwise.files.table import read_table


@pytest.fixture(params=["small", "large"])
def either_route(request, monkeypatch):
    """Large files take other routes through the reader, which small ones take here too."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "_THREADED_BYTES", 0)
        monkeypatch.setattr(formats, "_MAPPED_BYTES", 1)


@pytest.fixture
def read(tmp_path, either_route):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name, **options)

    return read
