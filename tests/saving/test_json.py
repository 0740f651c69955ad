"""tokenizer.json to itself, and the folder for transformers."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
import tokenizers
from support import small
from support.conversions import PROSE, about, refusal, sample_texts
from support.data import vocab_file
from support.pipelines import random_document, random_texts

import piecework
from piecework.formats.tokenizer_json.models import as_tokenizers_reads
from piecework.spec import AddedToken, Roles, Spec
from piecework.spec.models import Unigram, WordLevel
from piecework.spec.steps import SplitWhitespace


def seen_by(reference, text, other):
    try:
        one, two = reference.encode(text), reference.encode(text, other)
    except BaseException as error:  # tokenizers refuses or panics on some pipelines, and must do so on both
        return type(error).__name__
    return one.ids, one.offsets, two.ids, two.type_ids


@pytest.mark.parametrize("seed", range(60))
def test_any_pipeline_comes_back_the_same(seed):
    rng = random.Random(seed)
    document = random_document(rng)
    source = small.of_document(document)
    assert source.save("out.json").differences == ()
    assert piecework.load("./out.json")._engine.spec == source._engine.spec
    before, after = small.reference_of(document), tokenizers.Tokenizer.from_file("out.json")
    for text in random_texts(rng, document, 10):
        assert seen_by(after, text, "a b") == seen_by(before, text, "a b")


@pytest.mark.parametrize("name", ["bert-base-uncased", "t5-small"])
def test_a_real_file_comes_back_the_same(name):
    path = vocab_file(f"{name}/tokenizer.json")
    source = piecework.load(path)
    source.save("out.json")
    assert piecework.load("./out.json").fingerprint == source.fingerprint
    before, after = map(tokenizers.Tokenizer.from_file, (str(path), "out.json"))
    for text in sample_texts():
        assert seen_by(after, text, PROSE) == seen_by(before, text, PROSE)
        ids = before.encode(text).ids
        assert after.decode(ids) == before.decode(ids)


@pytest.mark.parametrize("format", ["json", "transformers", "tiktoken"])
def test_equal_specs_give_equal_bytes(format):
    model = small.byte_bpe(random.Random(0), PROSE)
    backwards = model | {"vocab": dict(reversed(model["vocab"].items()))}
    first, second = (
        small.of_document(small.document(each)).save(f"{name}/", format=format, allow_differences=True).files
        for name, each in (("a", model), ("b", backwards))
    )
    assert [Path(file).read_bytes() for file in first] == [Path(file).read_bytes() for file in second]


@pytest.mark.parametrize("model", [WordLevel({"a": 0, "b": 4}), Unigram({"a": 0, "b": 4}, (-1.0,) * 5)])
def test_ids_with_gaps_stay(model):
    added = (AddedToken("<x>", 9), AddedToken("<y>", 2))
    small.of_spec(Spec(model, added, splitters=(SplitWhitespace(),))).save("out.json")
    assert tokenizers.Tokenizer.from_file("out.json").encode("a b<x><y>").ids == [0, 4, 9, 2]


def test_hand_made_pieces_keep_their_dislike_of_the_unknown():
    source = piecework.from_pieces([*"nuk", "xa", "a" + "b" * 20, "b"], unknown="<unk>")
    source.save("out.json")
    theirs = tokenizers.Tokenizer.from_file("out.json")
    for text in ("xa" + "b" * 20, "nu?<unk>k"):
        assert theirs.encode(text).ids == source.encode(text, parse_special=True)


def test_two_tokens_cannot_share_an_id():
    source = small.of_spec(Spec(WordLevel({"a": 0}, 0), (AddedToken("<x>", 1), AddedToken("<y>", 1))))
    lost = about(refusal(source, "out.json"), "'<y>'")
    assert (lost.text, lost.source_ids, lost.written_ids) == ("<y>", (1,), (0,))


def test_scores_reach_tokenizers_to_the_last_bit():
    rng = random.Random(0)
    drawn = tuple(-20 * rng.random() for _ in range(300))
    model = Unigram({f"t{id}": id for id in range(300)}, tuple(map(as_tokenizers_reads, drawn)))
    small.of_spec(Spec(model)).save("out.json")
    loaded = json.loads(tokenizers.Tokenizer.from_file("out.json").to_str())["model"]["vocab"]
    assert tuple(score for _, score in loaded) == model.scores
    assert about(refusal(small.of_spec(Spec(replace(model, scores=drawn))), "other.json"), "last bit")


def opened(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    ("source", "roles"),
    [
        ("mistral-v1/tokenizer.model", (1, 2, None, 0)),
        ("bert-base-uncased/vocab.txt", (None, None, 0, 100)),
    ],
)
def test_transformers_opens_the_folder(source, roles):
    ours = piecework.load(vocab_file(source))
    ours.save("model", allow_differences=True)
    theirs = opened("model")
    assert (theirs.bos_token_id, theirs.eos_token_id, theirs.pad_token_id, theirs.unk_token_id) == roles
    assert len(theirs) == ours.vocab_size
    assert ("token_type_ids" in theirs("a", "b")) == source.startswith("bert")
    for text in [*sample_texts(20), *(f"a {token} b" for token in ours.special_tokens)]:
        assert theirs(text).input_ids == ours.encode(text, add_special=True, parse_special=True)
    for text in (PROSE, "x = [1 , 2] isn't 😀"):
        assert theirs.decode(ours.encode(text)) == ours.decode(ours.encode(text))
    again = piecework.load("./model")
    assert again.encode(PROSE, add_special=True) == ours.encode(PROSE, add_special=True)


def test_a_role_never_makes_an_ordinary_token_special():
    spec = Spec(WordLevel({"a": 0, "ab": 1}), splitters=(SplitWhitespace(),), roles=Roles(eos=0))
    assert "eos_token" in small.of_spec(spec).save("model").notes[0]
    assert opened("model")("ab a").input_ids == [1, 0]


def test_stale_files_in_the_folder_change_nothing():
    Path("model").mkdir()
    Path("model/added_tokens.json").write_text('{"hello": 384}')
    Path("model/special_tokens_map.json").write_text('{"eos_token": "hello"}')
    ours = piecework.load("byt5")
    ours.save("model")
    assert opened("model")("hello").input_ids == ours.encode("hello", add_special=True)
    assert piecework.load("./model").encode("hello") == ours.encode("hello")
