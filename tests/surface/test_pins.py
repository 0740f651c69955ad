"""The public surface is as it was recorded, and each kind of pin can fail."""

import dataclasses
import json
import re
import shutil
from functools import cache
from pathlib import Path

import click
import pytest
from surface import command_flags, json_keys, lab_routes, pins, variables

import piecework
from piecework.analysis.budget import prices
from piecework.cli.commands import vocab
from piecework.cli.output import Output
from piecework.compat import tiktoken

BROKEN, NEW = "breaks a promise", "To record them, run: python tests/surface/record.py"

today = cache(pins.today)


@pytest.mark.parametrize("kind", pins.KINDS)
def test_the_surface_is_as_recorded(kind):
    pins.check(kind, today(kind))


def test_every_command_with_json_is_run():
    offering = {
        path.removeprefix("piecework ")
        for path, command in command_flags.commands()
        if any("--json" in each.opts for each in command.params)
    }
    assert offering == set(json_keys.RUNS), "give each a run in tests/surface/json_keys.py"


def test_what_the_manual_imports_is_pinned():
    manual = "".join(page.read_text("utf-8") for page in pins.MANUAL)
    imported = {".".join(each) for each in re.findall(r"from (piecework[\w.]*) import (\w+)", manual)}
    names = "\n".join(pins.pinned("python_names"))
    assert len(imported) > 4
    assert [each for each in imported if not re.search(rf"^{each}[.:]", names, re.MULTILINE)] == []


def test_what_the_manual_does_not_show_may_come_and_go():
    pins.check("json_keys", [*pins.pinned("json_keys"), "count .unheard_of: number"])
    assert not any("Rates" in fact for fact in today("python_names"))


@pytest.fixture
def verdict(tmp_path):
    """Of some facts, against those of the code as it stands. Only an addition can be recorded."""

    def verdict(kind, before, after, message, culprit):
        (tmp_path / f"{kind}.txt").write_text("\n".join(before), "utf-8")
        with pytest.raises(AssertionError, match=message) as failure:
            pins.check(kind, after, tmp_path)
        assert culprit in str(failure.value)
        if message == NEW:
            pins.record(kind, after, tmp_path)
            pins.check(kind, after, tmp_path)
        else:
            with pytest.raises(AssertionError, match=BROKEN):
                pins.record(kind, after, tmp_path)
            pins.check(kind, before, tmp_path)

    return verdict


def fetch_with(function):
    return lambda patch: patch.setattr(piecework, "fetch", function)


def flags_with(change):
    return lambda patch: patch.setattr(vocab.command, "params", change(vocab.command.params))


def without_a_field(patch):
    fields = [each.name for each in dataclasses.fields(prices.Rates) if each.name != "cached"]
    patch.setattr(prices, "Rates", dataclasses.make_dataclass("Rates", fields))
    prices.Rates.__module__ = prices.__name__


def another_limit(patch):
    patch.setattr(next(each for each in vocab.command.params if "--limit" in each.opts), "default", 7)


# fmt: off
CHANGES = [
    ("python_names", lambda patch: patch.setattr(tiktoken, "__all__", ["Encoding"]), BROKEN, "get_encoding"),
    ("python_names", lambda patch: patch.delattr(piecework.Tokenizer, "eos_id"), BROKEN, "Tokenizer.eos_id"),
    ("python_names", without_a_field, BROKEN, "rates.cached"),
    ("python_names", fetch_with(lambda name, *, revision="x", from_file=None: 0), BROKEN, "default None"),
    ("python_names", fetch_with(lambda name, to, *, revision=None, from_file=None: 0), BROKEN, "requires"),
    ("python_names", fetch_with(lambda name, *, revision=None, from_file=None, text=1: 0), NEW, "(text)"),
    ("command_flags", flags_with(lambda old: [p for p in old if "-i" not in p.opts]), BROKEN, "vocab -i"),
    ("command_flags", another_limit, BROKEN, "default 50"),
    ("command_flags", flags_with(lambda old: [*old, click.Option(["-z"], required=True)]), BROKEN, "-z"),
    ("command_flags", flags_with(lambda old: [*old, click.Option(["-z"])]), NEW, "vocab -z"),
]
# fmt: on


@pytest.mark.parametrize(("kind", "change", "message", "culprit"), CHANGES, ids=[each[3] for each in CHANGES])
def test_a_changed_name_or_flag_fails(verdict, monkeypatch, kind, change, message, culprit):
    before = today(kind)
    change(monkeypatch)
    verdict(kind, before, pins.today(kind), message, culprit)


@pytest.mark.parametrize(
    ("change", "message", "culprit"),
    [
        (lambda result: result.pop("text"), BROKEN, "decode .text"),
        (lambda result: result.update(tokens="1"), BROKEN, "decode .tokens: number"),
        (lambda result: result.update(pieces=[{"id": 1}]), NEW, "decode .pieces[].id"),
    ],
)
def test_a_changed_json_key_fails(verdict, monkeypatch, change, message, culprit):
    def facts():
        return json_keys.described("decode", [json.loads(json_keys.run("decode -t bytes --json 97"))])

    before, write = facts(), Output.json
    assert set(before) & set(pins.pinned("json_keys"))
    monkeypatch.setattr(Output, "json", lambda out, result: (change(result), write(out, result)))
    verdict("json_keys", before, facts(), message, culprit)


@pytest.mark.parametrize(("new", "message"), [('"{}S"', BROKEN), ('"{}", "PIECEWORK_PATH"', NEW)])
def test_a_changed_variable_fails(verdict, monkeypatch, tmp_path, new, message):
    name = "PIECEWORK_KERNEL"
    copy = Path(shutil.copy(variables.SOURCE / "engine/kernel.py", tmp_path))
    monkeypatch.setattr(variables, "SOURCE", tmp_path)
    before = variables.facts()
    copy.write_text(copy.read_text("utf-8").replace(f'"{name}"', new.format(name)), "utf-8")
    verdict("variables", before, variables.facts(), message, name if message == BROKEN else "_PATH")


@pytest.fixture(scope="module")
def openapi():
    return json.dumps(lab_routes.create_app().openapi())


@pytest.mark.parametrize(
    ("change", "message", "culprit"),
    [
        (lambda paths, _: paths.pop("/api/v1/limits"), BROKEN, "GET /api/v1/limits"),
        (lambda _, models: models["Explanation"]["properties"].pop("ids"), BROKEN, "explain 200.ids"),
        (lambda _, models: models["ExplainRequest"]["properties"].pop("text"), BROKEN, "request.text"),
        (lambda _, models: models["ExplainRequest"]["required"].append("parse_special"), BROKEN, "requires"),
        (lambda _, models: models["ExplainRequest"]["properties"].update(name={}), NEW, "request.name"),
    ],
)
def test_a_changed_route_fails(verdict, openapi, change, message, culprit):
    document = json.loads(openapi)
    change(document["paths"], document["components"]["schemas"])
    verdict("lab_routes", today("lab_routes"), lab_routes.described(document), message, culprit)
