"""`piecework explain`: why a text splits as it does."""

from __future__ import annotations

from collections.abc import Iterator

import click

from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.errors import InputError, LimitError, about
from piecework.explaining import Trace
from piecework.report.trace import draw_trace
from piecework.tokenizer import Tokenizer


@click.command("explain")
@click.pass_obj
@options.inputs
@options.tokenizer
@click.option("--full", is_flag=True, help="Show every word and step, however many there are.")
@options.special
@options.as_json
def command(
    out: Output, inputs: Inputs, tokenizer: Tokenizer, full: bool, as_json: bool, **special: bool
) -> None:
    """Explain, step by step, why a text splits as it does.

    Follows the text through every stage to its IDs, and says what decoding loses. A text may have up to
    10,000 characters; a sentence is easiest to read.

    \b
    Examples:
      piecework explain -t gpt2 --text "Tokenizers are unbelievable"
      piecework explain -t google-bert/bert-base-uncased --add-special --text "Naïve café"
    """

    def traces() -> Iterator[tuple[str, Trace]]:
        for document in inputs:
            try:
                trace = tokenizer.explain(document.text, **special)
            except (InputError, LimitError) as error:
                raise type(error)(about(document.name, error.message)) from None
            yield document.name, trace

    if as_json:
        explained = [{"name": name, **trace.to_dict()} for name, trace in traces()]
        out.json({"tokenizer": tokenizer.name, "inputs": explained, **inputs.account_json()})
        return
    for number, (name, trace) in enumerate(traces()):
        out.start_document(number, name, inputs.paths)
        out.lines(draw_trace(out.screen, trace, full=full))
