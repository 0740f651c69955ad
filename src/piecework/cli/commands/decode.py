"""`piecework decode`: IDs to text."""

from __future__ import annotations

import click

from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.corpus import STDIN
from piecework.corpus.ids import looks_like_ids, parse_ids
from piecework.tokenizer import Tokenizer


@click.command("decode")
@click.pass_obj
@options.raw_inputs
@options.tokenizer
@click.option("--skip-special", is_flag=True, help="Leave out special tokens, such as <|endoftext|>.")
@options.as_json
def command(out: Output, inputs: Inputs, tokenizer: Tokenizer, skip_special: bool, as_json: bool) -> None:
    """Turn token IDs back into text.

    Give the IDs as arguments, in files or on standard input: separated by spaces or commas, or as JSON.
    A file or a pipe gets the exact bytes; a terminal gets control characters escaped.

    \b
    Examples:
      piecework decode -t gpt2 15496 11 995
      piecework decode -t gpt2 ids.json > notes.txt
    """
    if inputs.paths and all(map(looks_like_ids, inputs.paths)):
        lists = [("arguments", " ".join(inputs.paths))]
    else:
        lists = [("standard input" if name == STDIN else name, text) for name, text in inputs]
    ids = [id for source, text in lists for id in parse_ids(text, source=source)]
    if as_json:
        text = tokenizer.decode(ids, skip_special=skip_special)
        out.json({"tokenizer": tokenizer.name, "tokens": len(ids), "text": text})
    else:
        out.data(tokenizer.decode_bytes(ids, skip_special=skip_special))
