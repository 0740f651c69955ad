"""What `add_special` adds, where a model's class or settings decide it."""

from piecework.errors import UnsupportedError
from piecework.formats import framings
from piecework.formats.json_fields import brief
from piecework.formats.kinds import Kind
from piecework.formats.settings.files import FolderSettings
from piecework.formats.settings.whisper import language_number
from piecework.spec import Framing, Slot, Spec

_SOURCE_LANGUAGES = {"Nllb": "eng_Latn", "MBart": "en_XX", "MBart50": "en_XX", "SeamlessM4T": "eng"}


def framing_of(spec: Spec, kind: Kind, settings: FolderSettings) -> Framing:
    """A tokenizer.json keeps its own, unless that depends on a language or a task."""
    name, config, ids = settings.tokenizer_class, settings.config, _Ids(spec, settings)
    if name == "Whisper":
        return _around(_whisper_prompt(ids, settings), [ids.of_job("eos", "<|endoftext|>")], second_type=1)
    if name in _SOURCE_LANGUAGES:
        code = config.get("src_lang", str, _SOURCE_LANGUAGES[name])
        language = ids.of(f"__{code}__" if name == "SeamlessM4T" and "__" not in code else code, "src_lang")
        end = ids.of_job("eos", "</s>")
        comes_last = name == "MBart" or (name == "Nllb" and config.get("legacy_behaviour", bool, False))
        return _around([], [end, language]) if comes_last else _around([language], [end])
    if kind == "tokenizer.json":
        return spec.framing
    match name if settings.class_rules else "":
        case "Roberta" | "Deberta" | "MPNet":
            return framings.roberta(ids.of_job("cls"), ids.of_job("sep"))
        case "CLIP":
            return framings.roberta(ids.of_job("bos"), ids.of_job("eos"))
        case "Bert":
            return framings.bert(ids.of_job("cls"), ids.of_job("sep"))
    is_stated = name in ("Llama", "Gemma") or {"add_bos_token", "add_eos_token"} & config.raw.keys()
    if name == "T5" or kind == "vocab.txt" or not is_stated:
        return spec.framing
    return framings.each_text(
        spec.roles.bos if config.get("add_bos_token", bool, False) else None,
        spec.roles.eos if config.get("add_eos_token", bool, False) else None,
    )


class _Ids:
    def __init__(self, spec: Spec, settings: FolderSettings) -> None:
        self.spec, self._settings = spec, settings

    def of(self, text: str, purpose: str) -> int:
        added = (token.id for token in self.spec.added if token.text == text)
        if (id := next(added, self.spec.model.vocab.get(text))) is None:
            raise UnsupportedError(
                f"{self._settings.config.file}: {brief(text)}, for {purpose}, is not in the vocabulary; "
                "correct the setting, or add the model's added_tokens.json"
            )
        return id

    def of_job(self, job: str, default: str = "") -> int:
        key = f"{job}_token"
        if not (text := self._settings.token(key, default)):
            raise self._settings.config.error(f"has no {key!r}, which its class puts around a text")
        return self.of(text, key)


def _around(before: list[int], after: list[int], second_type: int = 0) -> Framing:
    """A pair is framed as one text."""
    opening = (*map(Slot, before), Slot())
    closing = (Slot(id, type_id=second_type) for id in after)
    return Framing(
        (*opening, *map(Slot, after)), (*opening, Slot(second=True, type_id=second_type), *closing)
    )


def _whisper_prompt(ids: _Ids, settings: FolderSettings) -> list[int]:
    config, purpose = settings.config, "Whisper's prompt"
    prompt = [ids.of("<|startoftranscript|>", purpose)]
    if (language := config.optional("language", str)) is not None:
        number, tokens = language_number(language.lower()), ids.spec.tokens_by_id()
        if number is None or not any(tokens[prompt[0] + 1 + number :][:1]):
            raise config.error(
                f"has language={brief(language)}, which must be one of this model's, such as 'en'"
            )
        prompt.append(prompt[0] + 1 + number)
    if (task := config.optional("task", str)) is not None:
        if task not in ("transcribe", "translate"):
            raise config.error(f"has task={brief(task)}, which must be 'transcribe' or 'translate'")
        prompt.append(ids.of(f"<|{task}|>", purpose))
    if not config.get("predict_timestamps", bool, False):
        prompt.append(ids.of("<|notimestamps|>", purpose))
    return prompt
