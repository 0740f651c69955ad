"""`piecework encode`: text to IDs, in the forms that `decode` reads."""

from __future__ import annotations

from itertools import chain, islice
from typing import Any

import click

from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.tokenizer import Tokenizer


@click.command("encode")
@click.pass_obj
@options.inputs
@options.tokenizer
@options.special
@options.as_json
def command(out: Output, inputs: Inputs, tokenizer: Tokenizer, as_json: bool, **special: Any) -> None:
    """Turn text into token IDs, one line for each document.

    \b
    Examples:
      piecework encode -t gpt2 --text "Hello, world"
      piecework encode -t gpt2 notes.txt | piecework decode -t gpt2
    """
    if as_json:
        every_id: list[int] = []
        encoded = []
        for name, text in inputs:
            ids = tokenizer.encode(text, **special)
            every_id += ids
            encoded.append({"name": name, "tokens": len(ids)})
        result = {"tokenizer": tokenizer.name, "tokens": len(every_id), "ids": every_id, "inputs": encoded}
        out.json({**result, **inputs.account_json()})
        return
    for _, blocks in inputs.documents():
        start = list(islice(blocks, 2))
        if len(start) == 1:
            runs = iter([tokenizer.encode(start[0], **special)])
        else:
            arrays = tokenizer.encode_blocks(chain(start, blocks), **special)
            runs = (array.tolist() for array in arrays)
        # A list's repr holds no string for each ID, as a join would.
        out.words(repr(run)[1:-1].replace(",", "") for run in runs if run)
