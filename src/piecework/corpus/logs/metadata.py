"""What a record says of its call besides the messages: its model, time, user, tier and usage."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from piecework.corpus.logs import exports
from piecework.corpus.logs.model import Conversation
from piecework.corpus.logs.usage import counts_in, usage_of
from piecework.corpus.logs.values import Object, count, first, inner, label, mapping, moment, squash

_MEANINGS = {
    key: meaning
    for meaning, keys in {
        "model": "model modelid modelname modelversion",
        "limit": "maxcompletiontokens maxoutputtokens maxtokens maxgenlen",
        "time": "timestamp createdat created time date datetime ts starttime createtime",
        "usage": "usage usagemetadata tokenusage",
        "user": "user userid safetyidentifier metadata",
        "tier": "servicetier",
        "counts": "prompttokens inputtokens completiontokens outputtokens tokensin",
        "provider": "provider",
    }.items()
    for key in keys.split()
}
_BEDROCK_ID = re.compile(
    r"arn:aws|(bedrock/)?([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|openai|qwen)\.[a-z]"
)
_RESOURCE = re.compile(
    r"^((projects/.*/)?publishers/[^/]+/)?models/|^arn:aws.*:(inference-profile|foundation-model)/|^bedrock/(converse/)?"
)
_TIERS = {
    "priority": "priority",
    "flex": "flex",
    "on_demand_priority": "priority",
    "on_demand_flex": "flex",
    "scale": "scale",
}


@lru_cache(1024)
def _meaning_of(key: Any) -> str | None:
    return _MEANINGS.get(squash(key))


def has_usage(record: Object) -> bool:
    return any(value and _meaning_of(key) in ("usage", "counts") for key, value in record.items())


def add_metadata(conversation: Conversation, record: Object) -> None:
    """Take what a wrapper, a request or a response states. The first time and user hold; else the last."""
    counted = False
    for key, value in record.items():
        if (meaning := _meaning_of(key)) is None or value is None:
            continue
        if meaning == "model":
            _set_model(conversation, value)
        elif meaning == "limit":
            if value not in (-1, "-1"):  # Local servers take -1 for no limit.
                conversation.max_tokens = count(value, key)
        elif meaning == "time":
            conversation.timestamp = conversation.timestamp or moment(value)
        elif meaning == "usage":
            logged, counted = mapping(value, f"'{key}'"), True
            conversation.usage = usage_of(logged) or conversation.usage
            if tier := first(logged, "service_tier", "serviceTier", "trafficType", "traffic_type"):
                _set_tier(conversation, tier)
        elif meaning == "counts" and not counted:
            conversation.usage, counted = counts_in(record) or conversation.usage, True
        elif meaning == "user":
            named = inner(record, key).get("user_id") if squash(key) == "metadata" else value
            conversation.user = conversation.user or label(named)
        elif meaning == "tier":
            _set_tier(conversation, inner(record, key).get("type", value))
        elif meaning == "provider":
            conversation.provider = conversation.provider or exports.provider_of(value)


def _set_model(conversation: Conversation, model: Any) -> None:
    """Bedrock bills by its own ID, with the region, though a response has the maker's name for the model."""
    if not (isinstance(model, str) and model):
        return
    if "." in model and _BEDROCK_ID.match(model):
        conversation.provider = "aws"
    elif conversation.provider == "aws" and _BEDROCK_ID.match(conversation.model or ""):
        return
    conversation.model = _RESOURCE.sub("", model) if "/" in model else model


def _set_tier(conversation: Conversation, tier: Any) -> None:
    conversation.batch |= tier == "batch"
    conversation.service_tier = _TIERS.get(str(tier).lower())
