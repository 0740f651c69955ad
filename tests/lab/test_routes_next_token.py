"""Lesson 5's demonstrations: the next-token counter, and shuffled IDs."""

import re
from collections import Counter

import pytest
from fastapi.testclient import TestClient

import piecework
from piecework.analysis.next_token import next_tokens
from piecework.catalog import toy_text
from piecework.lab.app import create_app
from piecework.lab.settings import LabOptions


@pytest.fixture(scope="module")
def post():
    with TestClient(create_app(LabOptions()), base_url="http://localhost") as client:
        yield lambda path, **body: client.post(f"/api/v1{path}", json=body)


@pytest.mark.parametrize("word", ["the", "Models", "low"])
def test_the_counts_are_those_of_the_story(post, word):
    expected = Counter(re.findall(rf"\b{word}\b\s*(?=(\w+|\S))", toy_text()))
    found = post("/next-token", text=f"dog {word}").json()
    assert (found["after"], found["seen"]) == (word, expected.total())
    assert {each["token"]: each["count"] for each in found["candidates"] if each["count"]} == expected
    assert found["candidates"][0]["probability"] == max(expected.values()) / expected.total()


@pytest.mark.parametrize(("text", "after"), [("", None), (" ", None), ("moonbike", "<UNK>"), ("the", "the")])
def test_every_text_gets_a_distribution_over_the_vocabulary(post, text, after):
    found = post("/next-token", text=text).json()
    assert (found["after"], found["seen"] > 0) == (after, after == "the")
    assert sorted(each["id"] for each in found["candidates"]) == list(range(194))
    assert sum(each["probability"] for each in found["candidates"]) == pytest.approx(1)


def test_renumbering_changes_no_prediction():
    toy = piecework.load_embeddings("toy-words")
    before, after = (next_tokens(each.tokenizer, "the").candidates for each in (toy, toy.shuffled(1)))
    assert [each.id for each in before] != [each.id for each in after]
    assert [(each.token, each.count) for each in before] == [(each.token, each.count) for each in after]


def test_a_shuffle_changes_the_ids_and_no_row(post):
    before, after = (
        post("/embeddings", tokenizer="toy-words", text="The dog says", shuffle=seed).json()["embedded"][
            "rows"
        ]
        for seed in (None, 1)
    )
    assert [row["id"] for row in before] != [row["id"] for row in after]
    assert [(row["text"], row["vector"]) for row in before] == [(row["text"], row["vector"]) for row in after]


def test_bad_requests_are_refused(post):
    assert post("/next-token", text="a" * 1001).status_code == 413
    assert post("/embeddings", tokenizer="toy-words", text="dog", shuffle=-1).status_code == 422
