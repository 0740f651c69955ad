import shutil

import pytest
from fastapi.testclient import TestClient

import piecework
from piecework.catalog.builtins import file_of
from piecework.catalog.weights import TOY_FILE
from piecework.lab.app import create_app
from piecework.lab.settings import LabOptions


def poster(settings=None):
    client = TestClient(create_app(settings), base_url="http://localhost/api/v1")
    return lambda path, tokenizer, **more: client.post(path, json={"tokenizer": tokenizer, **more})


@pytest.fixture(scope="module")
def post():
    return poster()


@pytest.fixture
def model(tmp_path):
    """A local model with weights, as `piecework lab -t FOLDER` would offer it."""
    (folder := tmp_path / "model").mkdir()
    shutil.copy(file_of("toy-words"), folder / "tokenizer.json")
    shutil.copy(TOY_FILE, folder / "model.safetensors")
    return {str(folder): piecework.load(folder)}


def test_pages_of_a_search_add_up_with_whole_matches_first(post):
    pages = [
        post("/vocabulary/search", "starter", query="low", offset=at, limit=500 if at else 5) for at in (0, 5)
    ]
    texts = [bytes.fromhex(entry["data"]) for page in pages for entry in page.json()["entries"]]
    expected = [entry.data for entry in piecework.load("starter").vocabulary() if b"low" in entry.data]
    assert (sorted(texts), pages[0].json()["matches"]) == (sorted(expected), len(expected))
    assert texts[0].strip() == b"low"


def test_a_token_comes_with_its_tree(post):
    id = piecework.load("starter").encode(" the")[0]
    tree = post("/vocabulary/token", "starter", id=id).json()["tree"]
    assert [leaf["data"] for leaf in tree["leaves"]] == ["20", "74", "68", "65"]
    assert tree["merges"][-1]["result"]["id"] == id


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/vocabulary/token", {"id": 10**30}, 422, "highest ID"),
        ("/vocabulary/search", {"limit": 501}, 422, "500"),
        ("/embeddings", {"id": -1}, 422, "highest ID"),
        ("/embeddings", {"text": "a" * 1001}, 413, "at most 1,000"),
    ],
)
def test_bad_requests_say_why(post, path, body, status, words):
    reply = post(path, "toy-words", **body)
    assert reply.status_code == status
    assert words in reply.json()["detail"]


def test_the_toy_table_needs_no_click_and_is_labelled(post):
    toy = piecework.load_embeddings("toy-words")
    found = post("/embeddings", "toy-words", text="The dog", id=toy.row("lower").id, neighbours=2).json()
    assert (found["table"], found["embedded"]["toy"]) == ("toy", True)
    assert [row["vector"] for row in found["embedded"]["rows"]] == toy.vectors("The dog").tolist()
    assert [each["text"] for each in found["embedded"]["neighbours"][0]["by_vector"]] == ["newer", "older"]


def test_a_tokenizer_without_a_model_has_no_table(post):
    assert post("/embeddings", "starter", id=1, real=True).json() == {"table": "none", "embedded": None}
    assert post("/embeddings/download", "starter").status_code == 404


def test_real_weights_are_read_only_on_request_and_show_no_path(model, tmp_path):
    post = poster(LabOptions(model))
    assert post("/embeddings", "local:model", id=5).json() == {"table": "real", "embedded": None}
    assert post("/embeddings/download", "local:model").status_code == 200
    reply = post("/embeddings", "local:model", id=5, real=True)
    assert (reply.json()["embedded"]["toy"], reply.json()["embedded"]["rows"][0]["id"]) == (False, 5)
    assert str(tmp_path) not in reply.text


def test_a_shared_lab_has_the_toy_and_no_real_weights(model):
    post = poster(LabOptions(model, share=True))
    assert post("/embeddings", "local:model", id=5, real=True).json() == {
        "table": "withheld",
        "embedded": None,
    }
    assert post("/embeddings/download", "local:model").status_code == 403
    assert post("/embeddings", "toy-words", id=5).json()["embedded"]["toy"]
