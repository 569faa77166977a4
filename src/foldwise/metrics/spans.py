"""Spans from tags such as B-PER, by conlleval's rule or by a strict scheme."""

from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Indices, Mask
from foldwise.core.errors import listed, quoted, unknown
from foldwise.core.sentences import Sentences

LENIENT = "conlleval"
# The prefixes that each scheme allows.
SCHEMES = {LENIENT: "BIESLU", "IOB2": "BI", "IOBES": "BIES", "BILOU": "BILU"}
_SYNONYMS = {"BIO": "IOB2", "BIOES": "IOBES", "BILUO": "BILOU", "CONLLEVAL": LENIENT}
_OPENING, _CLOSING = "BSU", "ESLU"


@dataclass(frozen=True, slots=True)
class Spans:
    """The first and last token of each span, in order, and its place in `types`.

    `malformed` has the first token of each span that breaks the scheme. Strict schemes leave those out.
    """

    first: Indices
    last: Indices
    kind: Indices
    types: tuple[str, ...]
    malformed: Indices

    def found_in(self, other: "Spans") -> Mask:
        """Which of these spans the other has too, with the same ends and type."""
        if not len(other.first):
            return np.zeros(len(self.first), np.bool_)
        their_kind = {name: place for place, name in enumerate(other.types)}
        translated = np.array([their_kind.get(name, -1) for name in self.types], np.intp)
        starting_at = np.zeros(max(other.first[-1], self.first.max(initial=0)) + 1, np.int32)
        starting_at[other.first] = np.arange(len(other.first))
        twin = starting_at[self.first]
        same_ends = (other.first[twin] == self.first) & (other.last[twin] == self.last)
        return same_ends & (other.kind[twin] == translated[self.kind])


def scheme_named(name: str | None) -> str:
    spelt = LENIENT if name is None else _SYNONYMS.get(str(name).upper(), str(name).upper())
    if spelt not in SCHEMES:
        raise unknown("tagging scheme", name, SCHEMES)
    return spelt


def marks_spans(tag: str, scheme: str = LENIENT) -> bool:
    """O, a bare prefix, or a prefix with a hyphen and a type."""
    return tag == "O" or (
        len(tag) > 0 and tag[0] in SCHEMES[scheme] and tag[1:2] in ("", "-") and tag[1:] != "-"
    )


def _check_tags(sentences: Sentences, scheme: str) -> None:
    misfits = [code for code, tag in enumerate(sentences.tags) if not marks_spans(tag, scheme)]
    if not misfits:
        return
    code = int(sentences.codes[np.isin(sentences.codes, misfits).argmax()])
    if marks_spans(sentences.tags[code]):
        prefixes = listed([f"{prefix}-" for prefix in SCHEMES[scheme]], quote=False)
        raise sentences.refuse_tag(code, f"does not fit {scheme}, whose prefixes are {prefixes}.")
    raise sentences.refuse_tag(
        code,
        "is neither O nor a span tag such as B-PER or I-PER. "
        "Score tags that mark no spans, such as parts of speech, token by token with token_accuracy.",
    )


def spans_of(sentences: Sentences, scheme: str) -> Spans:
    """Found once, however many metrics and models ask."""
    if scheme not in sentences.derived:
        sentences.derived[scheme] = _find_spans(sentences, scheme)
    return sentences.derived[scheme]


def _find_spans(sentences: Sentences, scheme: str) -> Spans:
    """conlleval's spans: one begins at B-, and wherever a tag cannot continue the span before it.

    The spans of a strict scheme are those among them that open and close as it demands.
    """
    _check_tags(sentences, scheme)
    tags = sentences.tags
    types = sorted({tag[2:] for tag in tags if tag != "O"})
    kind_of = np.array([0 if tag == "O" else types.index(tag[2:]) for tag in tags], np.int16)
    opens, closes = (np.array([tag[0] in prefixes for tag in tags]) for prefixes in (_OPENING, _CLOSING))

    tokens = np.flatnonzero(sentences.codes != (tags.index("O") if "O" in tags else len(tags)))
    codes = sentences.codes[tokens].astype(np.intp)
    kinds, opening, closing = kind_of[codes], opens[codes], closes[codes]
    leads_sentence = np.zeros(len(sentences.codes) + 1, np.bool_)
    leads_sentence[sentences.bounds] = True
    begins = np.ones(len(tokens) + 1, np.bool_)
    begins[1:-1] = opening[1:] | leads_sentence[tokens[1:]]
    begins[1:-1] |= closing[:-1] | (kinds[1:] != kinds[:-1]) | (np.diff(tokens) > 1)
    edges = np.flatnonzero(begins)
    first, last = edges[:-1], edges[1:] - 1

    must_close = closes.any() if scheme == LENIENT else scheme != "IOB2"
    sound = opening[first] & closing[last] if must_close else opening[first]
    malformed = tokens[first[~sound]]
    if scheme != LENIENT:
        first, last = first[sound], last[sound]
    return Spans(tokens[first], tokens[last], kinds[first].astype(np.intp), tuple(types), malformed)


def true_spans_of(sentences: Sentences, scheme: str) -> Spans:
    """As `spans_of`, but a span that a strict scheme would drop is refused: missing it would cost nothing."""
    spans = spans_of(sentences, scheme)
    if scheme != LENIENT and len(spans.malformed):
        token = int(spans.malformed[0])
        tag = sentences.tags[sentences.codes[token]]
        fault = "opens a span that is never closed" if tag[0] in _OPENING else "continues no span"
        raise sentences.refuse(
            token,
            f"the tag {quoted(tag)} {fault}, which {scheme} forbids. Mend it, or score by conlleval's rule (the default).",
        )
    return spans
