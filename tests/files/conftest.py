import pytest

from foldwise.files.table import read_table


@pytest.fixture
def read(tmp_path, either_route):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name, **options)

    return read
