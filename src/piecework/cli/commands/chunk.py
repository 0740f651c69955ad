"""`piecework chunk`: texts in parts that each fit a budget."""

from __future__ import annotations

import sys

import click

from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output, in_flags
from piecework.errors import InputError
from piecework.report.table import plural
from piecework.tokenizer import Tokenizer


@click.command("chunk")
@click.pass_obj
@options.inputs
@options.tokenizer
@click.option(
    "--max-tokens", type=click.IntRange(min=1), required=True, metavar="N", help="At most N tokens a chunk."
)
@click.option(
    "--overlap",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Start each chunk with up to N tokens of the one before.",
)
@options.special
@options.as_json
def command(
    out: Output,
    inputs: Inputs,
    tokenizer: Tokenizer,
    max_tokens: int,
    overlap: int,
    as_json: bool,
    **special: bool,
) -> None:
    """Divide texts into chunks that each fit a number of tokens.

    Chunks end at paragraphs, else sentences, else words. A file or a pipe gets one line of JSON for each;
    a terminal gets each under a heading.

    \b
    Examples:
      piecework chunk -t gpt-4o --max-tokens 500 report.md
      piecework chunk -t gpt-4o --max-tokens 500 --overlap 50 docs/ > chunks.jsonl
    """
    # An empty text tries the options, so that whatever fails below is an input's fault.
    tokenizer.chunk("", max_tokens, overlap=overlap, **special)
    records = []
    sizes = []
    for name, text in inputs:
        try:
            chunks = tokenizer.chunk(text, max_tokens, overlap=overlap, **special)
        except InputError as error:
            source = "standard input" if name == "-" else name
            raise InputError(f"{in_flags(error.message)} (in {source})") from error
        for number, (part, start, end, tokens) in enumerate(chunks, 1):
            record = {"name": name, "start": start, "end": end, "tokens": tokens, "text": part}
            sizes.append(tokens)
            if as_json:
                records.append(record)
            elif sys.stdout.isatty():
                where = f"chunk {number} of {len(chunks)}, characters {start}-{end}"
                out.lines(
                    [out.screen.bold(out.screen.safe(f"== {name}: {where}, {plural(tokens, 'token')}"))]
                )
                out.data(part.encode())
            else:
                out.json(record)
    if as_json:
        account = inputs.account_json()
        out.json({"tokenizer": tokenizer.name, "tokens": sum(sizes), "chunks": records, **account})
    else:
        largest = f"; the largest has {plural(max(sizes), 'token')}" if sizes else ", as there is no text"
        out.note(f"cut into {plural(len(sizes), 'chunk')}{largest}")
