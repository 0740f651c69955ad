"""Ask's retrieval, measured on questions that were fixed before the lessons were written."""

import tomllib
from pathlib import Path

import pytest

from piecework.course.ask import ask
from piecework.course.ask_search import CITATIONS, SUBJECTS, lesson_passages, stems, term_passage
from piecework.course.library import shipped
from piecework.errors import InputError


@pytest.fixture(params=["ask_questions", "ask_practice"])
def questions(request):
    return tomllib.loads(Path(__file__).with_name(f"{request.param}.toml").read_text(encoding="utf-8"))


def test_the_right_lesson_is_cited_first_85_times_in_100(questions):
    labelled = [(text, int(number)) for number, texts in questions["on_topic"].items() for text in texts]
    missed = [
        text
        for text, number in labelled
        if [each.lesson_number for each in ask(text).citations[:1]] != [number]
    ]
    assert len(labelled) >= 40
    assert len(missed) * 100 <= len(labelled) * 15, missed


def test_eight_in_ten_off_topic_questions_are_declined(questions):
    answered = [text for text in questions["off_topic"] if ask(text).citations]
    assert len(questions["off_topic"]) >= 10
    assert len(answered) * 10 <= len(questions["off_topic"]) * 2, answered


def test_each_term_names_its_lesson_and_answers_a_question_about_itself():
    lessons = shipped().lessons()
    for term in shipped().glossary():
        passage = term_passage(term, lessons)
        link = term.definition[-1].children[-2]
        assert (link.target, link.children[0].text) == (
            f"#/course/{passage.lesson_id}",
            f"lesson {passage.lesson_number}",
        )
        assert ask(f"What does {term.title} mean?").citations[0] == passage


def test_every_section_can_be_cited():
    for lesson in shipped().lessons():
        links = {passage.link for passage in lesson_passages(lesson) if passage.text}
        assert links == {f"#/course/{lesson.id}/{section.id}" for section in lesson.sections}


def test_subjects_name_sections_that_exist():
    sections = {f"{lesson.id}/{section.id}" for lesson in shipped().lessons() for section in lesson.sections}
    assert SUBJECTS.keys() <= sections


def test_a_section_is_cited_once():
    links = [passage.link for passage in ask("Why is counting the r's in strawberry awkward?").citations]
    assert len(set(links)) == len(links) <= CITATIONS
    assert links[0] == "#/course/pieces/strawberry"


def test_spellings_and_forms_of_a_word_match():
    assert stems("Tokenisers NORMALISING 1,000 merges") == stems("tokenizer normalization 1000 merged")
    assert stems("token") != stems("tokenizer")


@pytest.mark.parametrize("question", ["?", "what is the", "👋", "\ud800", "12345", "\0", "什么是词元"])
def test_a_question_without_known_words_is_declined(question):
    answer = ask(question)
    assert answer.citations == []
    assert "does not seem to cover" in answer.note


def test_an_empty_question_is_refused():
    with pytest.raises(InputError, match="the question is empty"):
        ask(" \n")
