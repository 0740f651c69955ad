"""`budget`: what a log of requests costs on each model, and how sure that is."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from piecework import catalog
from piecework.analysis.budget import prefixes, running
from piecework.analysis.budget.model_settings import Config
from piecework.analysis.budget.models import resolve_models
from piecework.analysis.budget.prices import Amount
from piecework.analysis.budget.results import Budget
from piecework.analysis.budget.summary import Plan, summarize
from piecework.analysis.budget.tally import Replay, Tally
from piecework.analysis.excerpts import Caveat
from piecework.corpus import Corpus, Progress, ReadOptions, Texts, logs, tell
from piecework.errors import InputError
from piecework.files import StrPath
from piecework.loading import load
from piecework.tokenizer import Tokenizer

_NAMED = 3


def budget(
    files: StrPath | Iterable[StrPath] | Corpus | None = None,
    models: StrPath | Tokenizer | Iterable[StrPath | Tokenizer] = catalog.DEFAULT,
    *,
    texts: str | Iterable[str] | None = None,
    records: Iterable[Any] | None = None,
    price_in: Amount | None = None,
    price_out: Amount | None = None,
    context: int | None = None,
    config: Config | None = None,
    requests_per_day: int | None = None,
    reserve_output: int = 0,
    assume_output: int | None = None,
    tokens_per_second: float | None = None,
    field: str | None = None,
    split_on: str | None = None,
    raw: bool = False,
    encoding: str | None = None,
    skip_bad: bool = False,
    seed: int = 0,
    workers: int = 1,
    offline: bool = False,
    loader: Callable[..., Tokenizer] = load,
    progress: Progress | None = None,
    note: Callable[[str], None] | None = None,
) -> Budget:
    """Replay documents or a request log through each model's tokenizer, and price it.

    Give one of `files`; `texts`, each read as a file's contents would be; or `records`, which are parsed
    already, a string being one document. A model is a hosted model's name, anything that `load` takes, or
    "MODEL=TOKENIZER". Prices are USD per million tokens.

    `workers` above 1 shares a large file among that many processes, so a script needs a `__main__` guard.
    `progress` gets the bytes done and their total. `note` gets each remark on the input, such as a skipped
    file, which otherwise goes into `Budget.notes`.

    >>> budget(texts="x" * 1300, models="bytes", price_in="0.50").models[0].cost_usd
    Decimal('0.00065')
    """
    if sum(given is not None for given in (files, texts, records)) != 1:
        raise InputError("budget reads one of files, texts and records; pass exactly one")
    if isinstance(records, str | bytes | dict):
        raise InputError(f"records={records!r:.40} must be a list of records; put it in a list")
    _check_whole("reserve_output", reserve_output, 0)
    _check_whole("workers", workers, 1)
    _check_whole("seed", seed, 0)
    for name, value in (("requests_per_day", requests_per_day), ("assume_output", assume_output)):
        if value is not None:
            _check_whole(name, value, 0)
    if tokens_per_second is not None and not (
        isinstance(tokens_per_second, int | float) and 1e-6 <= tokens_per_second < math.inf
    ):
        raise InputError(f"tokens_per_second={tokens_per_second!r} must be a number above 0; try 60")
    options = ReadOptions(field=field, split_on=split_on, raw=raw, encoding=encoding, skip_bad=skip_bad)
    held = [Texts("", "", None, options, texts=_in_memory(texts, records, options))] if files is None else []
    corpus = Corpus.of(files, options, *held)
    _ = corpus.found  # a wrong path is told before any download
    names = [models] if isinstance(models, str | os.PathLike | Tokenizer) else list(models)
    if not names:
        raise InputError("models is empty; name at least one, such as gpt-4o")
    chosen = resolve_models(
        names,
        price_in=price_in,
        price_out=price_out,
        context=context,
        config=config,
        offline=offline,
        loader=loader,
    )

    replay, table = Replay(chosen, assume_output, seed), prefixes.PrefixTable(len(chosen))
    tally = running.replayed(replay, corpus, table, workers, progress)
    notes: list[str] = []
    tell(corpus.notes(), note or notes.append)
    if not tally.requests:
        raise InputError("the input holds no request; give a request log or some documents")

    tokenizers = {each.tokenizer.fingerprint: each.tokenizer for each in chosen if each.tokenizer}
    wastes = {key: tally.waste.measure(tokenizer) for key, tokenizer in tokenizers.items()}
    plan = Plan(requests_per_day, reserve_output, tokens_per_second)
    return Budget(
        models=tuple(
            summarize(
                model,
                ledger,
                plan,
                requests=tally.requests,
                repeated=repeated,
                waste=wastes[model.tokenizer.fingerprint] if model.tokenizer else None,
            )
            for model, ledger, repeated in zip(chosen, tally.ledgers, table.repeated.tolist(), strict=True)
        ),
        records=tally.records,
        requests=tally.requests,
        not_counted=dict(+tally.not_counted),
        requests_per_day=requests_per_day,
        reserve_output=reserve_output,
        assume_output=assume_output,
        tokens_per_second=tokens_per_second,
        prefix_method=prefixes.METHOD,
        waste_method=next((waste.note for waste in wastes.values()), ""),
        bad_records=corpus.account.bad_records,
        notes=(*notes, *_cautions(tally)),
    )


def _check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value < 10**15:
        raise InputError(f"{name}={value!r:.40} must be a whole number from {least} to below 10^15; pass one")


def _in_memory(
    texts: str | Iterable[str] | None, records: Iterable[Any] | None, options: ReadOptions
) -> Iterator[logs.LogBatch]:
    if texts is None:
        return logs.read_values(records or (), options)
    named = (
        [("the text", texts)]
        if isinstance(texts, str)
        else ((f"text {n}", t) for n, t in enumerate(texts, 1))
    )
    return chain.from_iterable(logs.read_text(text, options, name=name) for name, text in named)


def _cautions(tally: Tally) -> Iterator[str]:
    if len(sides := tally.batch_sides) > 1:
        yield Caveat(
            f"The log holds both batch input ({sides['input']:,}) and batch output ({sides['output']:,}). "
            "If they are of the same requests, each is counted twice: give only one of the two."
        )
    if names := [name for name, _ in tally.unclaimed.most_common() if name]:
        listed = ", ".join(name[:60] for name in names[:_NAMED]) + " and others" * (len(names) > _NAMED)
        yield f"The log also holds usage for {listed}. Add such a model to see our error against it."
    if tally.unclaimed[""]:
        yield Caveat("Some usage names no model, so it calibrates none. Run that model alone to use it.")
