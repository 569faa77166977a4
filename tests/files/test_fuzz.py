"""Any bytes give a table or an InputError. FOLDWISE_FUZZ=20 runs twenty times as many cases."""

import csv
import io
import os
import random
from contextlib import suppress

import polars as pl
import pytest

from foldwise import InputError
from foldwise.files.parts import list_parts
from foldwise.files.table import read_table

CASES = 150 * int(os.environ.get("FOLDWISE_FUZZ", "1"))
FRAME = pl.DataFrame({"a": ["x", "y, z", "好"] * 3, "b": [0.5, None, -2e3] * 3, "c": ["2024-01-31"] * 9})
PIECES = [
    *(piece.encode() for piece in '",;\t|\n\r {}[]:%.-e0\\\ufeff\x1c\x85\u2028'),
    *(b'""', b"\0", b"\xff", b"\n\n", b"x^", b"NaN", b"9" * 30, b"1e999", b"a", b"Total", b"99/99/9999 99:99", b"\\ud800"),
]  # fmt: skip


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at = rng.randrange(len(data) + 1)
        new = rng.choice(
            [rng.choice(PIECES), rng.choice(PIECES), rng.randbytes(1), b"", data[at // 2 : at][:40]]
        )
        data[at : at + rng.choice([0, len(new), len(new), 4])] = new
    return bytes(data)


def use(table):
    for name in table.names[:4]:
        for way in (table.labels, table.numbers, table.typed, table.feature):
            with suppress(InputError):
                assert len(way(name)) == len(table)
    table.place(len(table) - 1)


@pytest.mark.parametrize("kind", ["csv", "ndjson", "json", "parquet", "ipc", "ipc_stream", "excel", "pieces"])
def test_damaged_files(tmp_path, kind):
    rng, path = random.Random(kind), tmp_path / "fuzzed"
    clean = b"" if kind == "pieces" else saved(getattr(FRAME, f"write_{kind}"))
    outcomes = set()
    for _ in range(CASES):
        path.write_bytes(mutated(clean, rng) if clean else b"".join(rng.choices(PIECES, k=rng.randrange(14))))
        try:
            use(read_table(path, columns=rng.choice([(), ["a"]])))
            outcomes.add("read")
            for part in list_parts(path, rows=4)[:4]:
                part.read()
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_what_is_read_is_what_the_csv_module_reads(tmp_path, either_route):
    """No row is dropped, padded or merged, whichever route the reader takes."""
    rng, path = random.Random(1), tmp_path / "a.csv"
    pieces = ["x", "1", " y", '"', '""', '"q"', '"a,b"', '"a\nb"', ",", "\n", "", "", "好", "\u2028"]
    for _ in range(3 * CASES):
        rows = [
            ",".join("".join(rng.choices(pieces, k=rng.choice([0, 1, 1, 2]))) for _ in "abc")
            for _ in range(2)
        ]
        text = "a,b,c\n" + "1,2,3\n" * 3 + "\n".join(rows) + rng.choice(["", "\n"])
        if '" ' in text:  # The csv module allows no space after a closing quote.
            continue
        path.write_text(text, encoding="utf-8")
        try:
            records = csv.reader(io.StringIO(text, newline="\n"), strict=True, skipinitialspace=True)
            theirs = [row for row in records if "".join(row).strip(" \n\u2028")][1:]
        except csv.Error:
            theirs = [[]]
        if all(len(row) == 3 for row in theirs):
            ours = read_table(path, columns=["b"]).text("b").to_list()
            assert ours == [row[1].strip(" \n\u2028") or None for row in theirs], repr(text)
        else:
            with pytest.raises(InputError):
                read_table(path, columns=["b"])
