"""Every console example in docs/commands.md prints what the page says."""

import re
import shlex
from pathlib import Path

import pytest
from support.data import vocab_file

MANUAL = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```console\n\$ piecework ([^\n]*)\n(.*?)```", MANUAL, re.DOTALL))


def test_no_example_is_missed():
    assert len(EXAMPLES) == MANUAL.count("```console") > 0


@pytest.mark.parametrize("line", EXAMPLES)
def test_example(run, gpt2, monkeypatch, line):
    monkeypatch.setenv("PIECEWORK_PATH", str(vocab_file("o200k_base.tiktoken").parent))
    result = run(*(gpt2 if word == "gpt2" else word for word in shlex.split(line)), "--offline")
    assert result.out.removesuffix("\n") == EXAMPLES[line].removesuffix("\n")
