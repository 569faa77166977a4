"""Any bytes give a table or an InputError. FOLDWISE_FUZZ=20 runs twenty times as many cases."""

import csv
import gzip
import io
import os
import random
import re
from contextlib import suppress

import polars as pl
import pytest

from foldwise import InputError
from foldwise.files import byte_scans
from foldwise.files.parts import list_parts
from foldwise.files.table import read_table

CASES = 100 * int(os.environ.get("FOLDWISE_FUZZ", "1"))
FRAME = pl.DataFrame({"a": ["x", "y, z", "好"] * 3, "b": [0.5, None, -2e3] * 3, "c": ["2024-01-31"] * 9})
PIECES = [
    *(piece.encode() for piece in '",;\t|\n\r {}[]:%.-e0\\\ufeff\x1c\x85\u2028'),
    *(b'""', b"\0", b"\xff", b"\n\n", b"x^", b"NaN", b"9" * 30, b"1e999", b"a", b"Total", b"99/99/9999 99:99", b"\\ud800"),
    *(b"# ", b"a,b,c\n", b"1/2/23", b"1(2)", b'{"a":', b"[[1", b"\xff\xfe", b"null"),
]  # fmt: skip


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


WRITTEN = {
    "keyed": b'{"a": {"0": {"b": 1}, "1": {"b": [2]}}, "c": {"0": {"b": [{"a": 1}]}}}',
    "spaced": b'"a" "b"\n"1" "x" 0.5\n"2" "y z" NA\n',
    "gzip": gzip.compress(b"# a b\n1 2\n3 4\n", mtime=0),
    "pieces": b"",
}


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


@pytest.mark.parametrize("kind", ["csv", "ndjson", "json", "parquet", "ipc", "excel", *WRITTEN])
def test_damaged_files(tmp_path, either_route, kind):
    rng, path = random.Random(kind), tmp_path / "fuzzed"
    clean = WRITTEN[kind] if kind in WRITTEN else saved(getattr(FRAME, f"write_{kind}"))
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


def test_polars_types_a_column_as_the_cell_rules_do(tmp_path, either_route):
    rng = random.Random(2)
    odd = [
        "",
        " ",
        "NA",
        "nan",
        "inf",
        "+1",
        "01",
        "1.",
        ".5",
        "1e3",
        " 2 ",
        "1_0",
        "0x1",
        "1.500",
        "-",
        "1d2",
        "true",
    ]

    def outcome(table, way):
        try:
            return getattr(table, way)("x").to_list()
        except InputError as error:
            return str(error)

    for _ in range(CASES // 3):
        separator, fraction = rng.choice([(",", "0.25"), (";", "0,25")])
        cells = [fraction] * rng.choice([1, 9]) + rng.choices(odd, k=2)
        (tmp_path / "a.csv").write_text(
            "".join(f"{cell}{separator}k{n}\n" for n, cell in enumerate(["x", *cells]))
        )
        typed = read_table(tmp_path / "a.csv", columns=["x"])
        as_text = read_table(tmp_path / "a.csv", columns=["k0"])
        for way in ("numbers", "typed", "feature", "text"):
            assert outcome(typed, way) == outcome(as_text, way), cells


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
        path.write_text(text, encoding="utf-8", newline=rng.choice(["\n", "\r\n"]))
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


def test_cells_are_counted_as_a_pattern_counts_them(monkeypatch):
    """Quotes fall on either side of the edges of words and of blocks."""
    rng = random.Random(3)
    cell = r'(?:[^",\r\n]*|"(?:[^"]|"")*")'
    pieces = ["", "x", "x" * 61, '"q"', '"a,b"', '"a\nb"', '"a""b"', '""', f'"{"y," * 40}"']
    outcomes = set()
    for _ in range(5 * CASES):
        monkeypatch.setattr(byte_scans, "_CACHED_BYTES", rng.choice([1, 70, 1000]))
        ends = rng.choices([",", ",", "\n", "\r\n"], k=rng.randrange(12))
        text = "".join(rng.choice(pieces) + end for end in ends) + rng.choice(pieces)
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", '"', '""', "x"]) + text[at:]
        expected = None
        if re.fullmatch(rf"{cell}(?:[,\r\n]{cell})*", text):
            stretches = text.split('"')
            expected = "".join(stretches[::2]).count(","), bool(re.search("[\r\n]", "".join(stretches[1::2])))
        assert byte_scans.count_cells(text.encode(), ",") == expected, repr(text)
        outcomes.add(expected and expected[1])
    assert outcomes == {None, True, False}
