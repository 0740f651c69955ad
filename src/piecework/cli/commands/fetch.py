"""`piecework fetch`: put a tokenizer's files on this machine ahead of time."""

from __future__ import annotations

import click

import piecework
from piecework.cli import options
from piecework.cli.output import Output


@click.command("fetch")
@click.pass_obj
@click.argument("name")
@click.option(
    "--from",
    "from_file",
    type=options.PATH,
    metavar="FILE",
    help="Take an OpenAI encoding from this copy, after checking its hash.",
)
@options.revision
@options.as_json
def command(out: Output, name: str, from_file: str | None, revision: str | None, as_json: bool) -> None:
    """Download a tokenizer, so that it loads without the network.

    NAME is an encoding, a model name or a hub ID. Prints the path of each file.

    \b
    Examples:
      piecework fetch gpt2
      piecework fetch o200k_base --from ~/Downloads/o200k_base.tiktoken
    """
    found = piecework.fetch(name, revision=revision, from_file=from_file)
    if as_json:
        out.json({"name": found.name, "kind": found.kind, "files": found.files, "encoding": found.encoding})
    elif found.files:
        out.lines(map(out.screen.safe, found.files))
    else:
        out.note(f"'{found.name}' is built in, so there is nothing to fetch")
