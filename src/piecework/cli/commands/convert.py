"""`piecework convert`: write a tokenizer in another tool's format."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

from piecework.cli import options
from piecework.cli.output import Output
from piecework.tokenizer import Tokenizer

_FORMATS = ("json", "transformers", "tiktoken", "sentencepiece", "wordpiece")


@options.folding(
    "path",
    click.argument("path", required=False, metavar="PATH", type=options.PATH),
    click.option("-o", "--output", metavar="PATH", type=options.PATH, help="The same as PATH."),
)
def _destination(_: Output, path: str | None, output: str | None) -> str | None:
    """It goes above `tokenizer`, so that misuse is caught before a download."""
    if not click.get_current_context().params["sources"]:
        raise click.UsageError("-t is missing; name the tokenizer to convert, as in -t gpt2")
    if (path is None) == (output is None):
        raise click.UsageError("convert writes to one path; give it once, as in -t gpt2 gpt2.tiktoken")
    if "-" in (path, output):
        raise click.UsageError("convert cannot write to standard output; give a file or a folder")
    return output if path is None else path


@click.command("convert")
@click.pass_obj
@_destination
@options.tokenizer
@click.option("--format", type=click.Choice(_FORMATS), help="What to write. By default, PATH decides.")
@options.force
@options.allow_differences
@options.as_json
def command(out: Output, tokenizer: Tokenizer, path: str, as_json: bool, **how: Any) -> None:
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
    saved = tokenizer.save(path, **how)
    if as_json:
        out.json(asdict(saved))
        return
    out.lines(map(out.screen.safe, saved.files))
    for difference in saved.differences:
        out.note(f"differs from the source: {difference}")
    for note in saved.notes:
        out.note(note)
