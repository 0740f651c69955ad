"""`piecework prune`: shrink a vocabulary to what a corpus uses."""

from __future__ import annotations

import os
from typing import Any

import click

from piecework.cli import options, training_options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.files import written_with
from piecework.report.table import plural
from piecework.tokenizer import Tokenizer

_MAP_NAME = "id-map.json"


@click.command("prune")
@click.pass_obj
@training_options.output
@click.option(
    "--map", "map_path", metavar="FILE", help=f"For the IDs, old to new. By default, NAME.{_MAP_NAME}."
)
@options.force
@options.allow_differences
@click.option("--min-frequency", type=int, default=1, metavar="N", help="Also remove tokens rarer than this.")
@click.option("--vocab-size", type=int, metavar="N", help="Also remove the rarest tokens, down to this size.")
@training_options.corpus
@options.tokenizer
@options.parse_special
@options.threads
@options.as_json
def command(
    out: Output,
    tokenizer: Tokenizer,
    inputs: Inputs,
    output: str,
    map_path: str | None,
    force: bool,
    allow_differences: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Shrink a vocabulary to what a corpus uses.

    The corpus splits into the same pieces as before, under new IDs. A JSON file maps the old IDs to them.

    \b
    Examples:
      piecework prune -t gpt2 stories/ -o small.json
      piecework prune -t o200k_base logs.jsonl --vocab-size 8000 -o small/ --map ids.json
    """
    from piecework.saving.targets import Target
    from piecework.training.pruning import map_file, prune

    target = training_options.target(output)
    if map_path is None:
        stem = "" if target.names[1:] else f"{os.path.splitext(target.names[0])[0]}."
        map_path = os.path.join(target.folder, stem + _MAP_NAME)
    folder, name = os.path.split(map_path := os.path.expanduser(map_path))
    if not name or map_path == "-":
        raise click.UsageError(f"--map '{map_path}' names no file; give one such as ids.json")
    training_options.check_outputs(output, force, inputs, beside=[Target("map", folder, (name,))])
    with training_options.running(out) as progress:
        result = prune(tokenizer, files=inputs, **settings, progress=progress, note=out.note)
        progress("saving", None)
        with written_with(map_path, map_file(result)):
            files = [
                *training_options.save(out, result.tokenizer, output, force, allow_differences),
                map_path,
            ]
    size = result.tokenizer.vocab_size
    if as_json:
        facts = {
            key: getattr(result, key) for key in ("old_size", "bytes", "used", "dropped", "dropped_share")
        }
        out.json(
            {"vocab_size": size, **facts, **training_options.account_json(result.warnings, files, inputs)}
        )
        return
    removed = f"{result.dropped:,} of them, which made up {result.dropped_share * 100:.3g}% of its tokens"
    rows = [
        ("tokens", f"{result.old_size:,} -> {size:,}"),
        ("corpus", f"{plural(result.bytes, 'byte')}, {plural(result.used, 'distinct token')}"),
        ("removed", removed if result.dropped else "none of them"),
    ]
    training_options.summarize(out, rows, files)
