"""Text as the stems that Ask searches by."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from functools import lru_cache

from bm25s.stopwords import STOPWORDS_EN_PLUS
from snowballstemmer.english_stemmer import EnglishStemmer

from piecework.course.model import ORIGINAL
from piecework.course.wording import CONTENT

_LISTS = tomllib.loads((CONTENT / ORIGINAL / "search.toml").read_text(encoding="utf-8"))
_FILLER = frozenset([*STOPWORDS_EN_PLUS, *_LISTS["filler"].split()])
_REWRITES = [
    (r"(?<=\d),(?=\d{3})", ""),
    (r"(?<=\w{3})is(?=(?:e[sdr]?|ers|ing|ations?)\b)", "iz"),  # British spellings
    (r"\btokeniz\w+", "tokenizer_"),  # which would otherwise have the stem of "token"
    (r"\bout.of.vocabulary\b", "oov"),
    (r"^(what (?:does|do) .+) mean\W*$", r"\1"),  # asks for a definition, and is not about meaning
]


def stems(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return [_stem(word) for word in re.findall(r"\w+|##", text) if word not in _FILLER]


@lru_cache(4096)
def _stem(word: str) -> str:
    return str(EnglishStemmer().stemWord(word))  # threads cannot share a stemmer


SUBJECTS: dict[str, str] = _LISTS["subjects"]
"""By `LESSON/SECTION`."""
JARGON = frozenset(stems(_LISTS["jargon"]))
SYNONYMS = {
    stem: group - {stem} for line in _LISTS["synonyms"] for group in [set(stems(line))] for stem in group
}
