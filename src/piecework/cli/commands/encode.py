"""`piecework encode`: text to IDs, in the forms that `decode` reads."""

from __future__ import annotations

import click

from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.tokenizer import Tokenizer


@click.command("encode")
@click.pass_obj
@options.inputs
@options.tokenizer
@options.add_special
@options.parse_special
@options.as_json
def command(
    out: Output, inputs: Inputs, tokenizer: Tokenizer, add_special: bool, parse_special: bool, as_json: bool
) -> None:
    """Turn text into token IDs, one line for each document.

    \b
    Examples:
      piecework encode -t gpt2 --text "Hello, world"
      piecework encode -t gpt2 notes.txt | piecework decode -t gpt2
    """
    every_id: list[int] = []
    encoded = []
    for document in inputs:
        ids = tokenizer.encode(document.text, add_special=add_special, parse_special=parse_special)
        if as_json:
            every_id += ids
            encoded.append({"name": document.name, "tokens": len(ids)})
        else:
            # A list's repr holds no string for each ID, as a join would.
            out.lines([repr(ids)[1:-1].replace(",", "")])
    if as_json:
        out.json(
            {
                "tokenizer": tokenizer.name,
                "tokens": len(every_id),
                "ids": every_id,
                "inputs": encoded,
                **inputs.account_json(),
            }
        )
