"""`piecework embed`: the rows that a text selects, and tokens' neighbours."""

from __future__ import annotations

from typing import Any

import click

from piecework.cli import options, reporting
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.tokenizer import Tokenizer

_DIMENSIONS = 6


@click.command("embed")
@click.pass_obj
@click.option(
    "-w",
    "--weights",
    metavar="SOURCE",
    help="A safetensors file, folder or hub ID. By default, where the tokenizer came from.",
)
@click.option(
    "--tensor",
    type=options.TEXT,
    metavar="NAME",
    help="The table's name in the weights, if it is not a usual one.",
)
@click.option(
    "--token",
    "tokens",
    type=options.TEXT,
    multiple=True,
    metavar="TEXT",
    help="List this token's neighbours.",
)
@click.option("--id", "ids", type=int, multiple=True, metavar="ID", help="The same, by its ID.")
@click.option(
    "-k",
    "--neighbours",
    "--neighbors",
    type=click.IntRange(0),
    default=8,
    metavar="N",
    show_default=True,
    help="How many of each kind.",
)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=50,
    metavar="N",
    show_default=True,
    help="The most rows to list.",
)
@click.option(
    "--dimensions",
    type=click.IntRange(1),
    metavar="N",
    help=f"The numbers to show of each row. By default {_DIMENSIONS}, and all with --csv.",
)
@options.special
@reporting.reporter
@options.whole_inputs
@options.tokenizer
def command(
    out: Output,
    reporter: reporting.Reporter,
    inputs: Inputs,
    tokenizer: Tokenizer,
    weights: str | None,
    tensor: str | None,
    tokens: tuple[str, ...],
    ids: tuple[int, ...],
    dimensions: int | None,
    **settings: Any,
) -> None:
    """Show a text's embedding rows, and tokens' neighbours.

    An ID is a row number in the model's embedding table. Tokens with near vectors are used alike; tokens
    with near IDs need not be. From the hub, only the table is downloaded. toy-words has a toy table built in.

    \b
    Examples:
      piecework embed -t toy-words --text "The dog asks the cat"
      piecework embed -t gpt2 --token " rain"
      piecework embed -t model/tokenizer.json --weights model/ notes.txt --csv
    """
    from piecework.analysis.embeddings import embed, load_embeddings
    from piecework.report.embeddings import embeddings_report

    given = click.get_current_context().params
    revision = given["revision"] if weights in (None, tokenizer.name) else None
    found = load_embeddings(tokenizer, weights, tensor=tensor, revision=revision, offline=given["offline"])
    reads = inputs.paths or inputs.texts or not (tokens or ids)
    texts = (document.text for document in (inputs if reads else ()))
    result = embed(found, texts, tokens=(*tokens, *ids), **settings)
    shown = dimensions or (result.width if reporter.as_csv else _DIMENSIONS)
    reporter.show(result, embeddings_report(result, out.screen, shown))
