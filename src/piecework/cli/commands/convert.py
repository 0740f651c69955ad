"""`piecework convert`: write a tokenizer in another tool's format."""

from __future__ import annotations

from dataclasses import asdict
from functools import wraps
from typing import Any

import click

from piecework.cli import destinations, options
from piecework.cli.output import Output
from piecework.tokenizer import Tokenizer

_FORMATS = ("json", "transformers", "tiktoken", "sentencepiece", "wordpiece")


def _destination(command: options.Callback) -> options.Callback:
    """Passes `path`. It goes above `tokenizer`, so that misuse is caught before a download."""

    @click.argument("path", required=False, metavar="PATH", type=click.Path(readable=False))
    @click.option("-o", "--output", metavar="PATH", type=click.Path(readable=False), help="The same as PATH.")
    @wraps(command)
    def run(out: Output, /, path: str | None, output: str | None, **given: Any) -> int | None:
        if not given["sources"]:
            raise click.UsageError("-t is missing; name the tokenizer to convert, as in -t gpt2")
        if (path is None) == (output is None):
            raise click.UsageError("convert writes to one path; give it once, as in -t gpt2 gpt2.tiktoken")
        if "-" in (path, output):
            raise click.UsageError("convert cannot write to standard output; give a file or a folder")
        return command(out, path=output if path is None else path, **given)

    return run


@click.command("convert")
@click.pass_obj
@_destination
@options.tokenizer
@click.option("--format", type=click.Choice(_FORMATS), help="What to write. By default, PATH decides.")
@destinations.force
@destinations.allow_differences
@options.as_json
def command(
    out: Output,
    tokenizer: Tokenizer,
    path: str,
    format: str | None,
    force: bool,
    allow_differences: bool,
    as_json: bool,
) -> None:
    """Write a tokenizer in another tool's format.

    PATH ends in .json, .tiktoken, .model (SentencePiece) or .txt (WordPiece), or is a folder for
    transformers. The result is read back and compared with the source before it is stored. Prints the path of
    each file.

    \b
    Examples:
      piecework convert -t o200k_base tokenizer.json
      piecework convert -t gpt2 gpt2.tiktoken
      piecework convert -t ./tokenizer.model my-model/ --allow-differences
    """
    saved = tokenizer.save(path, format=format, force=force, allow_differences=allow_differences)
    if as_json:
        out.json(asdict(saved))
        return
    out.lines(map(out.screen.safe, saved.files))
    for difference in saved.differences:
        out.note(f"differs from the source: {difference}")
    for note in saved.notes:
        out.note(note)
