"""`piecework show`: a text's tokens, drawn."""

from __future__ import annotations

import click

from piecework.analysis.splits import Segmentation, split_text
from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.corpus import Document
from piecework.engine.packed import utf8_length
from piecework.report.splits import draw_counters, draw_splits
from piecework.tokenizer import Tokenizer


@click.command("show")
@click.pass_obj
@options.whole_inputs
@options.tokenizers
@click.option("--ids", is_flag=True, help="Put each token's ID under it.")
@options.special
@options.as_json
def command(
    out: Output, inputs: Inputs, tokenizers: dict[str, Tokenizer], ids: bool, as_json: bool, **special: bool
) -> None:
    """Show how a text splits into tokens, or compare tokenizers.

    Tokens that share a character are drawn as one cell, with their number.

    \b
    Examples:
      piecework show -t gpt2 --ids --text "Hello, world"
      piecework show -t gpt2 -t gpt-4o notes.txt
    """
    results = (
        (document, {name: split_text(each, document.text, **special) for name, each in tokenizers.items()})
        for document in inputs
    )
    if as_json:
        shown = [_document_json(document, splits) for document, splits in results]
        out.json({"inputs": shown, **inputs.account_json()})
        return
    for number, (document, splits) in enumerate(results):
        out.start_document(number, document.name, inputs.paths)
        out.lines(draw_splits(out.screen, splits, ids=ids))
        out.lines(["", *draw_counters(out.screen, document.text, splits)])


def _document_json(document: Document, splits: dict[str, Segmentation]) -> dict[str, object]:
    return {
        "name": document.name,
        "characters": len(document.text),
        "bytes": utf8_length(document.text),
        "splits": [_split_json(name, split) for name, split in splits.items()],
    }


def _split_json(name: str, split: Segmentation) -> dict[str, object]:
    pieces = [
        {
            "id": piece.id,
            "token": piece.token,
            "hex": piece.data.hex(),
            "start": piece.start,
            "end": piece.end,
        }
        for piece in split.pieces
    ]
    return {"tokenizer": name, "tokens": len(pieces), "lossless": split.lossless, "pieces": pieces}
