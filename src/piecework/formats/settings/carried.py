"""The settings that change what transformers does but nothing in Piecework, gathered to be saved again.

A saved folder names no model's class, so what the source's class assumes is spelled out.
"""

import json

from piecework.formats.settings import classes
from piecework.formats.settings.files import JOBS, FolderSettings
from piecework.spec import Spec
from piecework.spec.models import WordPiece
from piecework.spec.steps import SpellBytes

_OPTIONS = (
    *("model_max_length", "max_len", "padding_side", "truncation_side", "model_input_names"),
    *("split_special_tokens", "processor_class", "response_template", "response_schema"),
    *("chat_control_tokens", "sanitize_control_tokens", "clean_up_tokenization_spaces"),
    "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output",
)
"""Those that PreTrainedTokenizerBase takes."""


def carried(spec: Spec, settings: FolderSettings) -> str:
    """For `Spec.config`."""
    raw, special = settings.config.raw, [token.text for token in spec.added if token.special]
    name = settings.tokenizer_class
    if not settings.class_label and not settings.named:  # early models leave all to the class of their type
        name = classes.with_tokens(
            special, "vocab.txt" if isinstance(spec.model, WordPiece) else "vocab.json"
        )
    if name == "Llama" and SpellBytes() in spec.splitters:  # as DeepSeek's; transformers disregards the class
        name = ""
    config = json.loads(spec.config) | classes.defaults(name, settings.class_label)
    config |= {key: raw[key] for key in _OPTIONS if raw.get(key) is not None}
    config |= {key: None for key in JOBS if key in raw and raw[key] is None}
    config |= {key: listed.token.text for key, listed in settings.named.items() if key.endswith("_token")}
    added = {token.text for token in spec.added}  # a GGUF or Tekken file gains none from its settings
    if isinstance(own := raw.get("extra_special_tokens"), dict) and own:
        config["extra_special_tokens"] = {
            key: text for key in own if (text := settings.token(key, "")) in added
        }
    sentinels = [text for text in special if name == "T5" and text.startswith("<extra_id_")]
    if (
        extra := [listed.token.text for listed in settings.extra if listed.token.text in added]
        or sentinels[::-1]
    ):
        config["additional_special_tokens"] = list(dict.fromkeys(extra))
    return json.dumps(config)
