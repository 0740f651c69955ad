"""`piecework size`: how large should a vocabulary be?"""

from __future__ import annotations

from typing import Any

import click

from piecework.cli import options, reporting, training_options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output


@click.command("size")
@click.pass_obj
@click.option("--width", default=768, metavar="N", show_default=True, help="The model's hidden size.")
@click.option("--layers", default=12, metavar="N", show_default=True, help="The model's depth.")
@click.option(
    "--context",
    default=8192,
    metavar="BYTES",
    show_default=True,
    help="The text in one context; in English, about 4 bytes a token.",
)
@click.option("--max-size", default=131_072, metavar="N", show_default=True, help="The largest size to try.")
@training_options.split
@training_options.normalize
@training_options.digits
@training_options.min_frequency
@training_options.longest_token
@reporting.reporter
@training_options.corpus
@training_options.max_memory
@options.threads
def command(
    out: Output,
    reporter: reporting.Reporter,
    inputs: Inputs,
    width: int,
    layers: int,
    context: int,
    **settings: Any,
) -> None:
    """Find the vocabulary size that costs a model the least compute.

    A larger vocabulary shortens sequences, but makes each token dearer. This trains byte-level BPE once
    and weighs the two at every size. It estimates compute, never model quality.

    \b
    Examples:
      piecework size corpus/
      piecework size corpus/ --width 2048 --layers 24 --context 32768 --html size.html
    """
    from piecework.analysis.sizing import ModelShape, measure_sizes, size_costs
    from piecework.report.sizing import sizing_report

    with training_options.running(out) as progress:
        shape = ModelShape(width, layers, context)
        lengths = measure_sizes(files=inputs, **settings, progress=progress, note=out.note)
    sizing = size_costs(lengths, shape)
    reporter.show(sizing, sizing_report(sizing))
