"""Cut the course into passages, and find with BM25 those that answer a question, or that none does."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal

import bm25s
import numpy as np
from bm25s.stopwords import STOPWORDS_EN_PLUS
from numpy.typing import NDArray
from snowballstemmer.english_stemmer import EnglishStemmer

from piecework.course.library import Course, shipped
from piecework.course.model import (
    ORIGINAL,
    Activity,
    Block,
    Detail,
    Lesson,
    Misconception,
    Node,
    Term,
    Text,
    nodes_in,
    plain,
)
from piecework.course.source import CONTENT

_SHORT_WORDS = 25
"""A shorter paragraph is joined to its neighbour."""
CITATIONS = 3
# Tuned on tests/course/ask_practice.toml.
_SYNONYM_WEIGHT = 0.6
_PAIR_WEIGHT = 0.4
_LESSON_WEIGHT = 1.5
_RUNNER_UP = 0.75
"""A further passage is cited only if it has this share of the best score."""

Scores = NDArray[np.float64]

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
_JARGON = frozenset(stems(_LISTS["jargon"]))
_SYNONYMS = {
    stem: group - {stem} for line in _LISTS["synonyms"] for group in [set(stems(line))] for stem in group
}


@dataclass(frozen=True, slots=True)
class Passage:
    lesson_id: str
    lesson_number: int
    lesson_title: str
    source: Literal["lesson", "glossary"]
    """For the glossary, the section is a term and the lesson is the one that teaches it."""
    section_id: str
    section: str
    link: str
    """The section's address within the lab."""
    text: str

    @property
    def place(self) -> str:
        lesson = f"Lesson {self.lesson_number}, {self.lesson_title}"
        return (
            f"Glossary: {self.section} ({lesson})"
            if self.source == "glossary"
            else f"{lesson}: {self.section}"
        )


def lesson_passages(lesson: Lesson) -> Iterator[Passage]:
    for section in lesson.sections:
        link = f"#/course/{lesson.id}/{section.id}"
        for block in section.blocks:
            for text in _texts(block):
                yield Passage(
                    lesson.id, lesson.order, lesson.title, "lesson", section.id, section.title, link, text
                )


def term_passage(term: Term, lessons: Sequence[Lesson]) -> Passage:
    """A term belongs to the lesson that its last paragraph links, or else to the first that uses it."""
    *definition, last = term.definition
    linked = {node.target for node in nodes_in(last)}
    taught = [lesson for lesson in lessons if f"#/course/{lesson.id}" in linked]
    lesson = (taught or [lesson for lesson in lessons if term in lesson.terms] or lessons)[0]
    text = plain(definition if taught and definition else term.definition)
    link = f"#/course/glossary/{term.id}"
    return Passage(lesson.id, lesson.order, lesson.title, "glossary", term.id, term.title, link, text)


def _recap(lesson: Lesson) -> Iterator[str]:
    """What else a lesson says. It helps to find the lesson, but would spoil the quiz if quoted."""
    yield f"{lesson.title} {plain(lesson.key_idea)}"
    yield from map(plain, [*lesson.aims, *lesson.takeaways])
    yield from (f"{slide.title} {plain(slide.body)}" for slide in lesson.slides)
    for question in lesson.questions:
        reasons = (option.why for option in question.options if option.correct)
        yield " ".join(map(plain, [question.prompt, question.answer, *reasons]))


def _texts(block: Block) -> list[str]:
    match block:
        case Text() | Detail():
            return _paragraphs(block.body)
        case Misconception():
            return [f"A misconception: “{plain(block.belief)}” {plain(block.correction)}"]
        case Activity():
            return [plain(block.reason)]
    return []


def _paragraphs(nodes: Iterable[Node]) -> list[str]:
    """A list or a table stays with the paragraph that introduces it."""
    texts: list[str] = []
    for node in nodes:
        text = _table(node) if node.type == "table" else plain([node])
        if texts and (node.type != "p" or min(len(texts[-1].split()), len(text.split())) < _SHORT_WORDS):
            texts[-1] += "\n" + text
        elif text:
            texts.append(text)
    return texts


def _table(table: Node) -> str:
    rows = (node for node in nodes_in(table) if node.type == "tr")
    return "\n".join(" · ".join(plain([cell]) for cell in row.children) for row in rows)


class Index:
    def __init__(self, course: Course) -> None:
        lessons = course.lessons()
        self._passages = [passage for lesson in lessons for passage in lesson_passages(lesson)]
        self._passages += [term_passage(term, lessons) for term in course.glossary()]
        self._terms = [stems(each.section) if each.source == "glossary" else [] for each in self._passages]
        texts = [(each.lesson_id, _searched(each)) for each in self._passages]
        texts += [(lesson.id, text) for lesson in lessons for text in _recap(lesson)]
        self._lessons = [np.array([id == lesson.id for id, _ in texts]) for lesson in lessons]
        documents = (stems(text) for _, text in texts)
        self._bm25 = bm25s.BM25(b=0.5)
        self._bm25.index([words + _pairs(words) for words in documents], show_progress=False)

    def search(self, question: str) -> list[Passage]:
        """The best passage of each of the best sections; none if the question is about something else."""
        words = stems(question)
        by_word = {word: self._with_synonyms(word) for word in dict.fromkeys(words)}
        if not _is_covered(by_word):
            return []
        scores = np.sum(
            [*by_word.values(), *(_PAIR_WEIGHT * self._of(pair) for pair in _pairs(words))], axis=0
        )
        # A word may turn up anywhere in passing; the lesson that teaches it matches in several places.
        for lesson in self._lessons:
            scores[lesson & (scores > 0)] += _LESSON_WEIGHT * np.sort(scores[lesson])[-3:].mean()
        scores = scores[: len(self._passages)]
        least = _RUNNER_UP * scores.max()
        scores[[term == words for term in self._terms]] += scores.max()  # it asks for a definition
        best: dict[str, Passage] = {}
        for index in np.argsort(-scores, kind="stable"):
            if scores[index] > least:
                best.setdefault(self._passages[index].link, self._passages[index])
        return list(best.values())[:CITATIONS]

    def _with_synonyms(self, word: str) -> Scores:
        others = (_SYNONYM_WEIGHT * self._of(other) for other in _SYNONYMS.get(word, ()))
        return np.asarray(np.max([self._of(word), *others], axis=0))

    def _of(self, word: str) -> Scores:
        return np.asarray(self._bm25.get_scores([word]), np.float64)


@cache
def course_index() -> Index:
    return Index(shipped())


def _searched(passage: Passage) -> str:
    """The heading counts twice."""
    subjects = SUBJECTS.get(passage.link.removeprefix("#/course/"), "")
    return f"{passage.section} {passage.section} {passage.text} {subjects}"


def _pairs(words: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


def _is_covered(by_word: dict[str, Scores]) -> bool:
    """Everyday words such as "budget" occur by chance, so without jargon several must occur together."""
    found = np.array([scores > 0 for word, scores in by_word.items() if not word.isdecimal()])
    if not found.size:
        return False
    known, together = found.any(axis=1).mean(), found.sum(axis=0).max()
    if _JARGON & by_word.keys():
        return bool(known >= 0.5)
    return bool(together > len(found) / 2 or (together >= 2 and known >= 0.75))
