import numpy as np
import pytest

from foldwise import InputError
from foldwise.files.conll import read_conll

CLEAN = "Ada B-PER B-PER\nLovelace I-PER O\n# O O\n\n#paris B-LOC B-LOC\ncafé O B-LOC\n"
TRUTH = [["B-PER", "I-PER", "O"], ["B-LOC", "O"]]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "a.conll").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "a.conll"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t").replace("\n", "\t\n"),
        CLEAN.replace(" ", "   ").replace("\n\n", "\n \t\n\n\n"),
        "-DOCSTART- -X- O O\n\n" + CLEAN.replace("\n\n", "\n\n# sent_id = 2\n"),
        "word gold guess\n" + CLEAN,
        CLEAN.replace("é", "e\u0301"),
    ],
)
def test_files_as_they_are_saved(saved, text):
    file = read_conll(saved(text))
    assert file.words() == [["Ada", "Lovelace", "#"], ["#paris", "café"]]
    assert file.tag_columns() == [1, 2] and file.tags(1).to_lists() == TRUTH


def test_between_tabs_a_word_may_hold_a_space(saved):
    assert read_conll(saved("New York\tB-LOC\n1\xa0000\tO\n")).words() == [["New York", "1\xa0000"]]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("EU NNP B-NP B-ORG B-ORG\nsaid VBD B-VP O O\n", [3, 4]),
        ("EU B-ORG O B-ORG O\nsaid O O O O\n", [1, 2, 3, 4]),
        ("The DET DET\ndog NOUN VERB\n", [1, 2]),
        ("B-a B-a\nO O\n", [0, 1]),
        ("person B-person\nO O\n", [1]),
        ("EU B-NP B-ORG\nsaid B-VP O\n", [2]),
    ],
)
def test_which_columns_hold_the_same_tags(saved, text, columns):
    assert read_conll(saved(text)).tag_columns() == columns


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "no tokens"),
        ("a O O\nb O\nc O O\n", "Line 2 of .* has 2 columns where most have 3"),
        ("a,O,O\nb,O,O\n", "only one column"),
        (b"a O O\n\xe9 O O\n", "Line 2 of .* is not utf-8"),
        ("a O O\r\r\n" * 30, "A blank line follows every token"),
        ("a " * 600, "the limit is"),
    ],
)
def test_refusals(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_conll(saved(content))


def test_a_bad_tag_is_named_with_its_line(saved, cli):
    outcome = cli("compare", saved(CLEAN.replace("café O B-LOC", "café O LOC")))
    assert outcome.status == 2 and "sentence 2, token 2 (line 6): the tag 'LOC'" in outcome.err


def test_any_bytes_give_a_result_or_one_message(saved, cli):
    rng, statuses = np.random.default_rng(0), []
    pieces = [
        b" ",
        b"\t",
        b"\n",
        b"\n\n",
        b"\r",
        b"O",
        b"B-",
        b"I-x",
        b"S",
        b"#",
        b" = ",
        b"-DOCSTART-",
        b"\xff",
        b"\0",
    ]
    pieces += ["\u2028\xa0".encode(), b"\x0b", b"\x1b[31m", b"\t\t", b'"']
    for trial in range(400):
        data = bytearray((CLEAN if trial % 2 else CLEAN.replace(" ", "\t")).encode() if trial % 5 else b"")
        for _ in range(rng.integers(1, 4 if data else 20)):
            at = rng.integers(len(data) + 1)
            piece = pieces[rng.integers(len(pieces))] if rng.random() < 0.9 else rng.bytes(2)
            data[at : at + rng.integers(4)] = piece
        outcome = cli(
            "compare", saved(bytes(data)), "--resamples", 20, *(["--scheme", "IOB2"] * (trial % 3 == 0))
        )
        statuses.append(outcome.status)
        assert outcome.status == 0 or (outcome.status == 2 and outcome.err.count("\n") == 1), bytes(data)
        assert "\x1b" not in outcome.out + outcome.err
    assert min(statuses.count(0), statuses.count(2)) > 20
