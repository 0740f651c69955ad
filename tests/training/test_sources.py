"""Which text a trainer sees: files, weights, a sample, and what is held out."""

import gzip
import json
from collections import Counter

import pytest

from piecework import PieceworkError, train
from piecework.corpus import limits
from piecework.training.sources import Text

pytestmark = pytest.mark.filterwarnings("ignore::piecework.TrainingWarning")


def seen(text):
    return [document for stretch in text for document in stretch.documents]


def test_files_strings_and_generators_agree(prose, tmp_path):
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes(gzip.compress("".join(json.dumps({"text": each}) + "\n" for each in prose).encode()))
    ways = [{"files": path}, {"files": [tmp_path]}, {"texts": prose}, {"texts": iter(prose)}]
    assert len({train(vocab_size=400, **way).training.merges for way in ways}) == 1


@pytest.mark.parametrize("split", ["o200k", "bert"])
def test_blocks_cut_no_word(prose, monkeypatch, split):
    whole = train(texts=[" ".join(prose)], vocab_size=400, split=split).training
    monkeypatch.setattr(limits, "BLOCK_BYTES", 1001)
    assert train(texts=[" ".join(prose)], vocab_size=400, split=split).training == whole


def test_weights_scale_the_counts(tmp_path):
    (tmp_path / "a").write_text("ab")
    (tmp_path / "b").write_text("cd")
    tok = train(files=[tmp_path / "a", tmp_path / "b"], weights={tmp_path / "b": 2.5})
    assert [(each.token, each.count) for each in tok.training.merges] == [("cd", 2.5), ("ab", 1)]


def test_a_sample_is_seeded_and_of_the_size_asked_for(prose):
    first, again, other = (seen(Text(None, prose, sample="30kB", seed=seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert len("".join(first).encode()) == pytest.approx(30_000, rel=0.05)
    assert seen(Text(None, prose, sample="1GB")) == prose


@pytest.mark.parametrize("size", [300, 900])
def test_a_tiny_sample_is_not_empty(prose, size):
    assert len("".join(seen(Text(None, [" ".join(prose)], sample=size))).encode()) == pytest.approx(
        size, rel=0.3
    )


def test_a_sample_takes_from_every_file(tmp_path):
    for letter in "abcd":
        (tmp_path / letter).write_text(f"{letter} " * 20_000)
    counts = Counter("".join(seen(Text(tmp_path, None, sample="16kB"))).split())
    assert counts == pytest.approx(dict.fromkeys("abcd", 2000), rel=0.05)


@pytest.mark.parametrize("joined", [False, True])
def test_held_out_text_is_measured_and_not_learned(prose, joined):
    texts = [" ".join(prose)] if joined else prose
    text = Text(None, texts, held_out=0.1)
    rest, held = seen(text), text.held_out
    assert Counter(" ".join(rest + held).split()) == Counter(" ".join(prose).split())
    assert len("".join(held)) == pytest.approx(len("".join(texts)) / 10, rel=0.05)
    tok = train(texts=texts, vocab_size=400, held_out=0.1)
    assert tok.training.merges == train(texts=rest, vocab_size=400).training.merges
    assert tok.training.bytes_per_token == len("".join(held).encode()) / sum(map(tok.count, held))


def test_a_small_weighted_source_is_not_held_out_for_others(tmp_path):
    (tmp_path / "large").write_text("a " * 4990)
    (tmp_path / "small").write_text("b " * 200)
    text = Text([tmp_path / "large", tmp_path / "small"], None, weights=[1, 50], held_out=0.1)
    assert "b " * 200 in seen(text)


def test_many_files_make_few_notes(tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\0")
        (tmp_path / f"{number}.jsonl").write_text('{"id": 1, "body": "un café très chaud"}\n', "utf-8")
    notes = []
    train(files=tmp_path, note=notes.append)
    assert len(notes) == 2
    assert "29 more" in notes[0]
    assert "25 more" in notes[1]


def test_an_empty_corpus_says_what_was_skipped(tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\0")
    with pytest.raises(PieceworkError, match=r"no text.*skipped .*a\.png"):
        train(files=tmp_path)
