"""`piecework truncate`: as much of one text as fits a budget."""

from __future__ import annotations

from itertools import islice
from typing import Any

import click

from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.errors import InputError
from piecework.report.table import plural
from piecework.text.truncate import KEEPS, kept_ends
from piecework.tokenizer import Tokenizer


@click.command("truncate")
@click.pass_obj
@options.inputs
@options.tokenizer
@click.option(
    "--max-tokens", type=click.IntRange(min=1), required=True, metavar="N", help="Keep at most N tokens."
)
@click.option(
    "--keep", type=click.Choice(KEEPS), default="start", show_default=True, help="The part to keep."
)
@options.special
@options.as_json
def command(
    out: Output,
    inputs: Inputs,
    tokenizer: Tokenizer,
    max_tokens: int,
    keep: str,
    as_json: bool,
    **special: Any,
) -> None:
    """Shorten a text to fit a number of tokens.

    The result is the text's own characters, with nothing added. A note on stderr says what was cut.

    \b
    Examples:
      git diff | piecework truncate -t gpt-4o --max-tokens 8000
      piecework truncate -t gpt-4o --max-tokens 2000 --keep both build.log
    """
    documents = list(islice(inputs, 2))
    if len(documents) != 1:
        given = " and ".join(document.name for document in documents) or "none"
        raise InputError(
            f"truncate takes one text, but got {given}; "
            "name one file, with --raw if it holds records, or join several with cat"
        )
    ((name, text),) = documents
    head, tail = kept_ends(tokenizer, text, max_tokens, keep, **special)
    kept = text[:head] + text[tail:]
    tokens = tokenizer.count(kept, **special)
    if as_json:
        cut = {"start": head, "end": tail} if head < tail else None
        out.json({"tokenizer": tokenizer.name, "name": name, "tokens": tokens, "text": kept, "cut": cut})
    else:
        out.data(kept.encode())
    if head < tail:
        part = "start" if head == 0 else "end" if tail == len(text) else "middle"
        out.note(
            f"cut {tail - head:,} of {plural(len(text), 'character')} from the {part}, "
            f"leaving {plural(tokens, 'token')}"
        )
