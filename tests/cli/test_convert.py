"""`piecework convert`."""

import json
from pathlib import Path

import pytest
from support import small

from piecework.cli.commands.convert import command
from piecework.saving.targets import FORMATS
from piecework.spec.alphabet import ALPHABET


@pytest.fixture
def lowercasing():
    model = {"type": "BPE", "vocab": {letter: id for id, letter in enumerate(ALPHABET)}, "merges": []}
    Path("in.json").write_text(json.dumps(small.document(model, normalizer={"type": "Lowercase"})))
    return "./in.json"


@pytest.mark.parametrize("destination", [["model"], ["-o", "model"]])
def test_prints_each_file_and_the_result_loads(run, destination):
    result = run("convert", "-t", "byt5", *destination)
    assert (result.out, result.err) == ("model/tokenizer.json\nmodel/tokenizer_config.json\n", "")
    assert run("encode", "-t", "./model", "--add-special", "--text", "a").out == "100 1\n"


def test_notes_go_to_stderr(run):
    result = run("convert", "-t", "byt5", "ranks", "--format", "tiktoken")
    assert result.out == "ranks\n"
    assert "note: a rank file records no special tokens" in result.err


def test_a_difference_needs_consent(run, lowercasing):
    assert "cannot normalize (lowercase)" in run("convert", "-t", lowercasing, "out.tiktoken").error()
    assert not Path("out.tiktoken").exists()
    allowed = run("convert", "-t", lowercasing, "out.tiktoken", "--allow-differences")
    assert allowed.status == 0
    assert "note: differs from the source: a rank file cannot normalize" in allowed.err


@pytest.mark.parametrize("name", ["convert", "extend", "prune"])
def test_replacing_and_differing_are_two_choices(run, lowercasing, name):
    Path("text.txt").write_text("The ferry leaves at dawn, and the keepers wait.\n" * 50)
    arguments = {
        "convert": ["-t", lowercasing],
        "extend": ["-t", lowercasing, "text.txt", "--add", "3"],
        "prune": ["-t", lowercasing, "text.txt"],
    }[name]
    Path("out.tiktoken").write_text("old")
    for given, needed in (("--force", "--allow-differences"), ("--allow-differences", "--force")):
        refused = run(name, *arguments, "-o", "out.tiktoken", given)
        assert (refused.status, needed in refused.err, Path("out.tiktoken").read_text()) == (1, True, "old")
    assert run(name, *arguments, "-o", "out.tiktoken", "--force", "--allow-differences").status == 0
    assert Path("out.tiktoken").read_text() != "old"


def test_json(run, lowercasing):
    result = run("convert", "-t", lowercasing, "out.tiktoken", "--allow-differences", "--json").json
    assert (result["format"], result["files"], len(result["notes"])) == ("tiktoken", ["out.tiktoken"], 1)
    (found,) = result["differences"]
    assert found.keys() == {"cause", "text", "source_ids", "written_ids"}
    assert bytes(found["source_ids"]) == found["text"].lower().encode() != bytes(found["written_ids"])


def test_an_existing_file_stays(run):
    Path("out.json").write_text("old")
    assert "--force" in run("convert", "-t", "bytes", "out.json").error()
    assert Path("out.json").read_text() == "old"


@pytest.mark.parametrize(
    "line", ["out.json", "-t nowhere", "-t nowhere -", "-t nowhere a -o b", "-t nowhere a --format yaml"]
)
def test_misuse_is_caught_before_loading(run, line):
    run("convert", *line.split()).error(2)


def test_every_format_is_on_offer():
    (option,) = (param for param in command.params if param.name == "format")
    assert list(option.type.choices) == list(FORMATS)
