"""`budget` for a visitor: only their workspace's tokenizers, and a stand-in wherever one is missing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from piecework import catalog
from piecework.analysis.budget.api import budget
from piecework.analysis.budget.models import Config, resolve_models
from piecework.analysis.budget.prices import parse_price
from piecework.analysis.budget.results import Budget
from piecework.catalog import openai
from piecework.errors import DownloadError, InputError, NotFoundError
from piecework.lab import limits
from piecework.lab.errors import NeedsDownloadError
from piecework.lab.fields import Name, Price, Window
from piecework.lab.workspace import Workspace
from piecework.tokenizer import Tokenizer

_BEST_STAND_IN = "o200k_base"


class Choice(BaseModel):
    name: str = Field(min_length=1, max_length=limits.NAME_CHARACTERS, examples=["gpt-4o"])
    stand_in: Name | None = Field(None, description="By default its own tokenizer, or else the best at hand.")
    price_in: Price | None = None
    price_out: Price | None = None
    context: Window | None = None


class _Loader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.missing: str | None = None
        """The last name that a download would have supplied."""

    def __call__(self, name: str, *, offline: bool = True) -> Tokenizer:
        encoding = openai.encoding_of_variant(name)
        with suppress(NotFoundError, NeedsDownloadError):
            return self._workspace.get(name)
        try:
            return self._workspace.get(encoding or name)
        except NeedsDownloadError as error:
            self.missing = error.name
            raise DownloadError(error.message) from error
        except NotFoundError as error:
            if encoding:  # a shared lab that was started without it
                raise DownloadError(error.message) from error
            raise

    def stand_in(self) -> str:
        with suppress(DownloadError, NotFoundError):
            self(_BEST_STAND_IN)
            return _BEST_STAND_IN
        return catalog.DEFAULT


def priced(
    workspace: Workspace, choices: Sequence[Choice], **options: Any
) -> tuple[Budget, list[tuple[str | None, str | None]]]:
    """Also, for each model, its stand-in and the tokenizer that is worth downloading for it."""
    names = [choice.name for choice in choices]
    for name in names:
        if "=" in name or name != name.strip() or not name.isprintable():
            raise InputError(f"{name!r} names no model; type a name such as gpt-4o")
        if names.count(name) > 1:
            raise InputError(f"{name} is chosen twice; remove one")
    config = {choice.name: table for choice in choices if (table := _own_settings(choice))}
    found = [_counter(workspace, choice, config) for choice in choices]
    models = [_entry(name, stand_in) for name, (stand_in, _) in zip(names, found, strict=True)]
    return budget(models=models, config=config, loader=_Loader(workspace), offline=True, **options), found


def _entry(name: str, stand_in: str | None) -> str:
    return f"{name}={stand_in}" if stand_in else name


def _counter(workspace: Workspace, choice: Choice, config: Config) -> tuple[str | None, str | None]:
    loader = _Loader(workspace)
    (model,) = resolve_models([_entry(choice.name, choice.stand_in)], config=config, loader=loader)
    wanted = loader.missing
    return (choice.stand_in, None) if model.tokenizer else (loader.stand_in(), wanted or loader.missing)


def _own_settings(choice: Choice) -> dict[str, object]:
    table: dict[str, object] = {} if choice.context is None else {"context": choice.context}
    for key, side in (("price_in", "input"), ("price_out", "output")):
        if (price := getattr(choice, key)) is not None:
            table[key] = parse_price(price, f"the {side} price of {choice.name}")
    return table
