"""What a file is, by its first bytes, so that standard input is treated like any file."""

import importlib
import io
import re
import sys
import zipfile
from pathlib import PurePosixPath

from foldwise.core.errors import InputError, listed
from foldwise.core.limits import check_limit
from foldwise.files.source import read_as

SIGNATURE_BYTES = 1 << 15
UNPACKED_BYTES = 4_000_000_000

_READ = {
    "Parquet": rb"PAR1\x15",
    "Arrow": rb"ARROW1\0",
    "an Arrow stream": rb"\xff{4}...\0",
    "a workbook": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "JSON": rb'(?:\xef\xbb\xbf)?\s*(?:(?:\[\s*)?\{\s*"|\[\s*\[\s*(?:[-"\d]|null|true|false))',
}
_UNREAD = {
    "a Stata file": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[AX][23]\n|X\n\0\0\0[\x02\x03]",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "a NumPy file": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an ARFF file": rb"(?:\s*+%[^\n]*+)*+\s*+(?i:@relation)\s",
    "a LIBSVM file": rb"[-+]?[\d.]+(?: (?:qid|\d+):[-+.\de]+){2}",
    "an HDF5 file": rb"\x89HDF",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK[^A-Za-z]\0",
    "an ORC file": rb"ORC[\0-\x08\x0b-\x1f]|ORC\n.\n",
    "an Avro file": rb"Obj\x01",
    "a Feather file of version 1": rb"FEA1\0",
    "a tar archive": rb".{257}ustar(?:\0|  \0)",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "an LZ4 archive": rb"\x04\x22\x4d\x18",
    "a PDF document": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
    "an HTML or XML document": rb"(?:\xef\xbb\xbf)?\s*+(?i:<!doctype html|<html|<\?xml|<table)",
    "a Git LFS pointer to a file that was not fetched": rb"version https://git-lfs",
}
_SIGNATURES = _READ | _UNREAD
_MODULES = {
    "gzip": "gzip",
    "bzip2": "bz2",
    "xz": "lzma",
    "zstd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
COMPRESSED = ("zip", *_MODULES)
_ANY = re.compile(b"|".join(b"(%s)" % signature for signature in _SIGNATURES.values()), re.DOTALL)


def format_of(start: bytes, title: str) -> str:
    """One of the formats that are read, or "text". Any other is refused by its name."""
    found = _ANY.match(start[:SIGNATURE_BYTES])
    kind = list(_SIGNATURES)[found.lastindex - 1] if found and found.lastindex else "text"
    if kind in _UNREAD:
        raise unread(kind, title)
    return kind


def unread(kind: str, title: str) -> InputError:
    return InputError(f"Cannot read {title}: it is {kind}. Save the table as CSV or Parquet.")


def unpacked(data: bytes, kind: str, title: str) -> tuple[bytes, str]:
    """What a compressed file holds, and its format. A workbook is a zip archive too, and stays whole."""
    with read_as(kind, title):
        if kind == "zip":
            archive = zipfile.ZipFile(io.BytesIO(data))
            if {"[Content_Types].xml", "mimetype", "xl/workbook.xml"} & set(archive.namelist()):
                return data, "a workbook"
            file = archive.open(_only_file(archive, title))
        else:
            file = importlib.import_module(_MODULES[kind]).open(io.BytesIO(data))
        contents = io.BytesIO()
        while block := file.read(1 << 24):
            contents.write(block)
            check_limit(contents.tell(), UNPACKED_BYTES, f"or more bytes in {title}", "Unpack it first.")
    data = contents.getvalue()
    return data, format_of(data, title)


def _only_file(archive: zipfile.ZipFile, title: str) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and is_data(PurePosixPath(name))]
    if names and all(name.endswith(".npy") for name in names):
        raise unread("a NumPy archive", title)
    if len(names) != 1:
        raise InputError(f"The archive {title} holds {listed(names) or 'no table'}. Unpack it first.")
    return names[0]


def is_data(path: PurePosixPath) -> bool:
    """Whether a file within a folder or an archive may be part of a table, as _SUCCESS and README are not."""
    if any(name.startswith((".", "_", "~$")) for name in path.parts):
        return False
    return not re.fullmatch(
        r"(?i)(readme|licen[cs]e)(\.\w+)?|.*\.(md|rst|html|pdf|png|ya?ml|toml|py|ipynb|crc)", path.name
    )
