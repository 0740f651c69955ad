"""From each `-m` to a `Model`: what counts its tokens, how sure that count is, and what it costs.

What the user says of a model, in options or in a TOML file, overrides what is listed.
"""

from __future__ import annotations

import difflib
import os
import shlex
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal

from piecework import catalog
from piecework.analysis.budget.prices import (
    Amount,
    Listing,
    Prices,
    data_version,
    find_listing,
    nearest_listed,
    parse_price,
    reprice,
)
from piecework.catalog import hub_cache, openai
from piecework.errors import Advice, DownloadError, FormatError, InputError, NotFoundError, Remedy
from piecework.files import StrPath, read_bytes
from piecework.formats.json_fields import parse_json
from piecework.formats.source import File
from piecework.loading import load
from piecework.tokenizer import Tokenizer

Framing = Literal["openai", "template", "generic"]

OWN_PRICES = Remedy("give", "price_in price_out")

_STAND_IN = "o200k_base"
_CLOSED_FAMILIES = ("claude", "gemini")
_GATEWAY_PREFIXES = ("openai", "anthropic", "google", "gemini")
_OPENAI_CHAT = ("gpt-", "chatgpt-", "ft:gpt-", "o1", "o3", "o4")
# transformers writes 10**30 for "unknown", and other writers 2**31 - 1.
_LEAST_WINDOW, _MOST_WINDOW = 16, 100_000_000

_RATE_OF_KEY = {
    "price_in": "input",
    "price_out": "output",
    "price_cached": "cached",
    "price_cache_write": "cache_write",
    "price_reasoning": "reasoning",
}
_KEYS = (*_RATE_OF_KEY, "batch_discount", "context", "provider", "tokenizer")
_LAYOUT = 'give each model a table such as [models."gpt-4.1"], with its name in quotes'

Config = StrPath | Mapping[str, Mapping[str, object]]
"""A TOML file, or what its `models` table would hold."""


@dataclass(frozen=True)
class Model:
    name: str
    """As the caller gave it, less any `=TOKENIZER`."""
    tokenizer: Tokenizer | None
    """None where there is none to be had; see `reason` and `remedy`."""
    framing: Framing
    """How chats are counted: OpenAI's published framing, the tokenizer's own template, or generic framing."""
    exact: bool
    """Whether the tokenizer is the model's own. A chat in generic framing is an estimate even so."""
    reason: str
    """A clause on why counts of text are exact, are estimates, or cannot be made."""
    prices: Prices
    context: int | None
    """The context window in tokens, if it is known."""
    remedy: str | None = None
    """Where there is no tokenizer, the option that gives it one: `-m claude-sonnet-4-5=o200k_base`."""
    provider: str | None = None
    """As genai-prices names it, such as `anthropic`."""


def resolve_models(
    names: StrPath | Tokenizer | Iterable[StrPath | Tokenizer],
    *,
    price_in: Amount | None = None,
    price_out: Amount | None = None,
    context: int | None = None,
    config: Config | None = None,
    offline: bool = False,
    loader: Callable[..., Tokenizer] = load,
) -> list[Model]:
    """One `Model` for each name, in order.

    A name is a hosted model's, `MODEL=TOKENIZER`, anything that `load` takes, or a `Tokenizer`. `price_in`
    and `price_out` (USD per million tokens) and `context` apply to every model. They override `config`, a
    TOML file, which overrides genai-prices. `loader` is called as `loader(name, offline=offline)`.

    A model whose tokenizer is not public or cannot be fetched comes back without one, and with a `remedy`.
    """
    given = (("input", price_in), ("output", price_out))
    rates = {side: parse_price(price, f"the {side} price") for side, price in given if price is not None}
    check_context(context, "the context window")
    configured = {} if config is None else read_settings(config)
    finder = _Finder(loader, offline)
    entries = [names] if isinstance(names, str | os.PathLike | Tokenizer) else list(names)
    if not entries:
        raise InputError("no model was named; pass at least one, such as 'gpt-4o'")
    models = []
    for entry in entries:
        name, source = finder.split(entry)
        settings = configured.get(name, ModelSettings())
        settings = replace(settings, rates={**settings.rates, **rates}, context=context or settings.context)
        models.append(finder.model(name, source, settings, declared=name in configured))
    # One model under two stand-ins needs two names.
    short = [model.name for model in models]
    return [
        replace(model, name=entry) if isinstance(entry, str) and short.count(model.name) > 1 else model
        for model, entry in zip(models, entries, strict=True)
    ]


@dataclass(frozen=True)
class _Finder:
    loader: Callable[..., Tokenizer]
    offline: bool

    def split(self, entry: StrPath | Tokenizer) -> tuple[str, StrPath | Tokenizer | None]:
        """The model's name, and its tokenizer if the entry gives one. Only a string is a stand-in."""
        if isinstance(entry, Tokenizer):
            return entry.name, entry
        if isinstance(entry, os.PathLike):
            return os.fspath(entry), entry
        if isinstance(entry, str) and entry:
            if "=" not in entry or self._is_local(entry):
                return entry, None
            name, stand_in = (half.strip() for half in entry.split("=", 1))
            if name and stand_in:
                return name, stand_in
        raise InputError(
            f"{entry!r:.60} names no model; pass a name such as gpt-4o, or MODEL=TOKENIZER such as "
            f"claude-sonnet-4-5={_STAND_IN}"
        )

    def model(
        self, name: str, source: StrPath | Tokenizer | None, settings: ModelSettings, *, declared: bool
    ) -> Model:
        source = settings.tokenizer if source is None else source
        if "," in name and source is None and not declared and not self._is_local(name):
            raise InputError(f"{name!r} is no model's name; to compare several, give each on its own")
        # A file's name says nothing of who sells the model.
        hosted = "" if isinstance(source, os.PathLike) or self._is_local(name) else _hosted_name(name)
        listing = _listing(name, hosted, settings.provider)
        prices = listing.prices if listing else _unlisted(name, hosted, settings)
        blank = Model(
            name,
            None,
            "generic",
            False,
            "",
            reprice(prices, settings.rates, settings.batch_discount),
            settings.context or (listing.context if listing else None),
            provider=listing.provider if listing else settings.provider,
        )
        if source is None and _is_closed(hosted):
            slip = "" if listing else _suggestion(hosted)
            return _without_tokenizer(blank, f"{name} has no public tokenizer{slip}")
        if source is None and hosted and listing and not _encoding(hosted):
            return _without_tokenizer(blank, f"Piecework knows no tokenizer for {name}")
        wanted = (hosted or name) if source is None else source
        try:
            tokenizer = wanted if isinstance(wanted, Tokenizer) else self.loader(wanted, offline=self.offline)
        except (DownloadError, NotFoundError) as error:
            if source is None and not declared and not _encoding(hosted):
                _refuse_slip(hosted, error)
            if isinstance(error, NotFoundError) and not (source is None and declared) and not _on_hub(wanted):
                raise
            # Where OpenAI's files are out of reach, so is the usual stand-in.
            stand_in = catalog.DEFAULT if _encoding(str(wanted)) else _STAND_IN
            return _without_tokenizer(blank, error.message, stand_in)
        return _with_tokenizer(blank, tokenizer, hosted, source if isinstance(source, str) else None)

    def _is_local(self, name: str) -> bool:
        # Another loader may have no business with this machine's files.
        return (
            self.loader is load and name not in catalog.names() and os.path.lexists(os.path.expanduser(name))
        )


def _hosted_name(name: str) -> str:
    """The name as its maker's API takes it, without a gateway's prefix. Empty for a hub ID or a path."""
    if "/" not in name:
        return name.lower() if _encoding(name.lower()) else name  # OpenAI's own pages write GPT-4o
    prefix, _, rest = name.partition("/")
    is_hosted = (
        prefix in _GATEWAY_PREFIXES and "/" not in rest and (_is_closed(rest) or _is_openai_chat(rest))
    )
    return rest if is_hosted else ""


def _listing(name: str, hosted: str, provider: str | None) -> Listing | None:
    if provider:
        return find_listing(name, provider) or (find_listing(hosted, provider) if hosted else None)
    if not hosted or hosted in catalog.BUILTINS or hosted in openai.ENCODINGS:
        return None
    return find_listing(hosted, "openai" if _encoding(hosted) else None)


def _unlisted(name: str, hosted: str, settings: ModelSettings) -> Prices:
    if {"input", "output"} <= settings.rates.keys():
        return Prices()
    at = f" at {settings.provider}" if settings.provider else ""
    slip = "" if hosted in catalog.names() else _suggestion(hosted)
    return Prices(notes=(Advice(f"{data_version()} has no price for {name}{at}{slip}", OWN_PRICES),))


def _with_tokenizer(model: Model, tokenizer: Tokenizer, hosted: str, stand_in: str | None) -> Model:
    encoding = _encoding(hosted)
    exact = stand_in in (None, model.name) or (encoding is not None and _encoding(stand_in or "") == encoding)
    if not exact:
        reason = f"{stand_in} stands in for the model's own tokenizer"
    else:
        reason = f"counted with the model's own tokenizer{f', {encoding}' if encoding else ''}"
    framing: Framing = "generic"
    if _is_openai_chat(hosted):
        framing = "openai"
    # A stand-in's template, with its own default system prompt, says nothing of Claude's or Gemini's.
    elif tokenizer.has_chat_template and (exact or not _is_closed(hosted)):
        framing = "template"
    context = model.context or (_declared_window(tokenizer) if exact else None)
    return replace(model, tokenizer=tokenizer, framing=framing, exact=exact, reason=reason, context=context)


def _declared_window(tokenizer: Tokenizer) -> int | None:
    """The `model_max_length` beside the tokenizer's file, if it can be a window."""
    for path in tokenizer.info().files:
        if os.path.basename(path) == "tokenizer_config.json" and os.path.isfile(path):
            settings = parse_json(File(path, read_bytes(path)))
            length = settings.get("model_max_length") if isinstance(settings, dict) else None
            if isinstance(length, int) and _LEAST_WINDOW <= length <= _MOST_WINDOW:
                return length
    return None


def _without_tokenizer(model: Model, reason: str, stand_in: str = _STAND_IN) -> Model:
    return replace(model, reason=reason, remedy=f"-m {shlex.quote(f'{model.name}={stand_in}')}")


def _refuse_slip(hosted: str, error: Exception) -> None:
    if hosted and (near := nearest_listed(hosted)):
        raise NotFoundError(
            f"no model or tokenizer named {hosted!r} (did you mean {near!r}?)",
            Remedy("if not, give it a tokenizer, as in", "models", f"{hosted}={_STAND_IN}"),
        ) from error


def _suggestion(hosted: str) -> str:
    near = hosted and nearest_listed(hosted)
    return f" (did you mean {near!r}?)" if near else ""


def _encoding(name: str) -> str | None:
    return name if name in openai.ENCODINGS else openai.encoding_of_variant(name)


def _is_closed(name: str) -> bool:
    return any(family in name.lower() for family in _CLOSED_FAMILIES)


def _is_openai_chat(name: str) -> bool:
    """gpt-oss has a format of its own, and GPT-2 and the instruct models have none."""
    others = name.startswith(("gpt-oss", "gpt-2")) or "instruct" in name
    return name.startswith(_OPENAI_CHAT) and not others and bool(_encoding(name) or find_listing(name))


def _on_hub(source: object) -> bool:
    """Whether it reads as owner/name. The hub denies that a private repository exists."""
    if not isinstance(source, str) or "/" not in source or source.startswith("."):
        return False
    return hub_cache.is_repo_id(source) and not os.path.splitext(source)[1][1:].isalpha()


@dataclass(frozen=True)
class ModelSettings:
    rates: Mapping[str, Decimal] = field(default_factory=dict)
    """By the name of the field of `Rates`."""
    batch_discount: Decimal | None = None
    context: int | None = None
    provider: str | None = None
    tokenizer: str | None = None


def check_context(value: object, label: str) -> int | None:
    if value is None or (type(value) is int and value > 0):
        return value
    raise InputError(
        f"{label} is {value!s:.40}, but must be a whole number above 0; give tokens, such as 8192"
    )


def read_settings(config: Config) -> dict[str, ModelSettings]:
    """Each model's settings, by its name. All are checked, whether or not they are used."""
    if not isinstance(config, Mapping):
        file = os.fspath(config)
        models = _read_models(file)
    elif all(isinstance(table, Mapping) for table in config.values()):
        file, models = "config", config
    else:
        raise InputError("config must map each model's name to a dict, as in {'gpt-4o': {'price_in': 2}}")
    return {name: _settings(table, f"{name!r:.60} in {file}", file) for name, table in models.items()}


def _read_models(file: str) -> Mapping[str, Mapping[str, object]]:
    try:
        document = tomllib.loads(read_bytes(file).decode("utf-8-sig"), parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise FormatError(f"{file} is not TOML in UTF-8 ({error}); {_LAYOUT}") from error
    models = document.pop("models", {})
    if document:
        raise InputError(f"{file} has the unknown key {next(iter(document))!r:.60}; {_LAYOUT}")
    if not isinstance(models, dict) or not all(isinstance(table, dict) for table in models.values()):
        raise InputError(f"'models' in {file} must hold only tables; {_LAYOUT}")
    return models


def _settings(table: Mapping[str, object], where: str, file: str) -> ModelSettings:
    for key, value in table.items():
        if key not in _KEYS:
            near = difflib.get_close_matches(str(key), _KEYS, n=1)
            remedy = f"did you mean {near[0]!r}?" if near else f"use {', '.join(_KEYS)}"
            raise InputError(
                f"{where} has the unknown key {key!r:.60}; {_LAYOUT if isinstance(value, dict) else remedy}"
            )
    rates = {
        rate: parse_price(table[key], f"{key} of {where}")
        for key, rate in _RATE_OF_KEY.items()
        if key in table
    }
    tokenizer = _name(table, "tokenizer", where)
    if tokenizer and tokenizer.startswith(("./", "../")):
        tokenizer = os.path.abspath(os.path.join(os.path.dirname(file), tokenizer))
    return ModelSettings(
        rates,
        _discount(table.get("batch_discount"), where),
        check_context(table.get("context"), f"context of {where}"),
        _name(table, "provider", where),
        tokenizer,
    )


def _name(table: Mapping[str, object], key: str, where: str) -> str | None:
    value = table.get(key)
    if value is None or (isinstance(value, str) and value):
        return value
    raise InputError(f"{key} of {where} is {value!r:.40}, but must be a name; put one in quotes")


def _discount(value: object, where: str) -> Decimal | None:
    if value is None:
        return None
    if (
        type(value) in (int, float, Decimal)
        and (share := Decimal(str(value))).is_finite()
        and 0 <= share <= 1
    ):
        return share
    raise InputError(
        f"batch_discount of {where} is {value!s:.40}, but must be a number from 0 to 1; 0.5 is half price"
    )
