"""Both sides of each limit on encoding a text or a chat."""

import json
from pathlib import Path

import pytest
from support.edges import edge
from support.tiny_files import DOCUMENT, RANKS

import piecework
from piecework.chat import meter
from piecework.chat.hosted import count_openai
from piecework.chat.sandbox import ChatTemplate
from piecework.engine import blocks, native
from piecework.explaining import limits
from piecework.stages import matching

HI = [{"role": "user", "content": "hi"}]


def load_json(**parts):
    Path("tokenizer.json").write_text(json.dumps(DOCUMENT | parts))
    return piecework.load(Path("tokenizer.json"))


def replacing_x(size):
    return {"type": "Replace", "pattern": {"String": "x"}, "content": "z" * size}


def render(source):
    return ChatTemplate(source, {}, "model").render(HI, None, True).text


def test_text_with_no_cut():
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    tok = load_json(model=model, pre_tokenizer={"type": "WhitespaceSplit"})
    assert edge(lambda size: tok.encode("a" * size), 268_435_456, "268,435,456 characters") == [0]


def test_streamed_text_with_no_cut(monkeypatch):
    monkeypatch.setattr(blocks, "LONGEST_UNCUT", 100)
    tok = load_json()
    assert edge(lambda size: sum(map(len, tok.encode_blocks(["a"] * size))), 100, "with no place") == 100


def test_growth_by_a_normalizer(kernel):
    def count(size):
        return load_json(normalizer=replacing_x(size)).count("x")

    assert edge(count, 64 + 1024, "normalizers grow 1 characters past 1,088") == 1088


def test_growth_by_a_decoder(kernel):
    def decode(size):
        return load_json(decoder=replacing_x(size)).decode([120])

    # A token counts as one character more than it has.
    assert edge(decode, 2 * 64 + 1024, "decoders grow 2 characters past 1,152") == "z" * 1152


def test_growth_by_splitters(monkeypatch):
    monkeypatch.setenv("PIECEWORK_KERNEL", "python")

    def count(doublings):
        spell = DOCUMENT["pre_tokenizer"] | {"use_regex": False}
        return load_json(pre_tokenizer={"type": "Sequence", "pretokenizers": [spell] * doublings}).count("é")

    assert edge(count, 10, "pre-tokenizers grow 1 characters past 1,088") == 1024


def test_growth_by_splitters_stops_the_kernels_too():
    spell = DOCUMENT["pre_tokenizer"] | {"use_regex": False}
    with pytest.raises(piecework.PieceworkError, match="pre-tokenizers grow"):
        load_json(pre_tokenizer={"type": "Sequence", "pretokenizers": [spell] * 40}).count("é")


def test_the_time_of_a_pattern(monkeypatch):
    Path("a.tiktoken").write_bytes(RANKS)
    tok = piecework.load(Path("a.tiktoken"), pattern=r"(a|aa)+\1b|.")
    assert tok.count("a" * 10) == 10
    monkeypatch.setattr(matching, "BASE_SECONDS", 0.05)
    with pytest.raises(piecework.PieceworkError, match="backtracks too much"):
        tok.count("a" * 100 + "cb")


def test_the_text_to_explain():
    trace = edge(lambda size: piecework.load("bytes").explain("a" * size), 10_000, "10,001 characters")
    assert trace.ids == [97] * 10_000


def test_the_steps_to_explain():
    def record(size):
        limits.Allowance("a").spend("a" * (size - limits._SIZE_OF_A_RECORD))

    edge(record, 10_000_000, "over the limit of 10,000,000 characters")


def test_alpha():
    tok = load_json(model={"type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0], ["a", -1.0], ["aa", -1.0]]})
    assert edge(lambda alpha: tok.sample("aa", seed=0, alpha=alpha), 1000, "1,?000", past=1000.01) == [2]


def test_the_steps_of_a_template(monkeypatch):
    monkeypatch.setattr(meter, "STEPS", 200_000)

    def take(steps):  # an item of a list is a step
        return render(f"{{% for _ in range({steps // 10_000}) %}}{{% set x = [0] * 10000 %}}{{% endfor %}}ok")

    assert edge(take, 190_000, "takes over 200,", past=210_000) == "ok"


def test_a_value_of_a_template():
    most = 1_048_576 + 16 * len(repr((HI, None)))
    assert (
        edge(lambda size: render(f"{{{{ 'a'.ljust({size}, 'a') }}}}"), most, f"over {most:,} characters")
        == "a" * most
    )


def test_all_values_of_a_template():
    def make(values):
        return render(f"{{% for _ in range({values}) %}}{{% set x = 'a' * 1000 * 1047 %}}{{% endfor %}}ok")

    assert edge(make, 64, "keeps making text") == "ok"


def test_the_time_of_a_template(monkeypatch):
    def take(seconds):
        clock = iter([1.0])
        monkeypatch.setattr(meter.time, "thread_time", lambda: next(clock, 1 + seconds))
        return render("{% for _ in range(20000) %}{% endfor %}ok")

    assert edge(take, 5, "takes over 5 seconds", past=5.01) == "ok"


def test_the_source_of_a_template():
    assert len(edge(lambda size: render("a" * size), 1_048_576, "has 1,048,577 characters")) == 1_048_576


def test_a_number_in_a_template():
    def make(bits):
        return render(f"{{{{ {2 ** (bits - 1) - 1} + 1 }}}}")

    assert edge(make, 4096, "over 4,096 bits") == str(2**4095)


def test_a_range_in_a_template():
    assert (
        edge(lambda size: render(f"{{{{ range({size}) | length }}}}"), 100_000, "large a range") == "100000"
    )


def test_the_depth_of_a_schema():
    def count(levels):
        schema = {"type": "string"}
        for _ in range(levels):
            schema = {"type": "object", "properties": {"a": schema}}
        tool = {"type": "function", "function": {"name": "f", "parameters": schema}}
        return count_openai(piecework.load("bytes"), HI, tools=[tool]).tools

    assert edge(count, 100, "nested over 100 levels") > 100 * len("a?: {\n},\n")


def test_threads_past_the_bound_are_not_used():
    assert [native._thread_count(threads) for threads in (255, 256, 257)] == [255, 256, 256]
    assert piecework.load("bytes").count_batch(["ab"] * 3, threads=10**6).tolist() == [2, 2, 2]
