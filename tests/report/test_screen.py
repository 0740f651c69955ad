"""Safe text, token labels and tables."""

import sys

import pytest
import regex

from piecework.report.screen import Screen, short_names, token_label
from piecework.report.table import table


def test_no_control_or_ignorable_character_survives():
    hidden = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\ufffd]")
    everything = "".join(hidden.findall("".join(map(chr, range(sys.maxunicode + 1)))))
    safe = Screen().safe(everything)
    assert safe.isascii()
    assert safe.isprintable()


def test_only_what_the_screen_cannot_show_is_escaped():
    assert Screen().safe("é 語🙂\u00a0\udcff\n\t", keep="\n") == "é 語🙂<U+00A0><0xFF>\n<U+0009>"
    assert Screen("latin-1").safe("é語") == "é<U+8A9E>"


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (" a\t\r\n", "␠a⇥␍↵"),
        ("␠│", "<U+2420><U+2502>"),
        ("\u093f", "◌\u093f"),
        ("\ufe0f", "<U+FE0F>"),
        ("", ""),
    ],
)
def test_token_labels(text, label):
    assert token_label(Screen(), text) == label


def test_names_are_shortened_only_while_they_differ():
    names = ["m/gpt2/tokenizer.json", "Qwen/Qwen3-8B", "./own/", "tokenizer.json"]
    assert short_names(names) == ["gpt2", "Qwen3-8B", "own", "tokenizer.json"]
    assert short_names(["a/x.json", "b/x.json"]) == ["a/x.json", "b/x.json"]


def test_tables_measure_terminal_cells():
    rows = [(1, "語", "a\n"), (200, "abc", "")]
    assert list(table(Screen(), rows, align="><<", header=("n", "t", "x"))) == [
        "  n  t    x",
        "  1  語   a<U+000A>",
        "200  abc",
    ]
