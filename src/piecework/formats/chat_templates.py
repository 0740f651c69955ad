"""A model's chat templates, from transformers' files or a GGUF table. They are compiled only when used."""

from collections.abc import Mapping

from piecework.errors import FormatError
from piecework.formats.json_fields import Fields
from piecework.formats.settings import FolderSettings
from piecework.formats.source import File
from piecework.spec import Chat, Spec

GGUF_KEY = "tokenizer.chat_template"


def template_text(file: File) -> str:
    try:
        return file.data.decode()
    except UnicodeDecodeError as error:
        raise FormatError(
            f"{file.name}: byte {error.start} is not UTF-8; save the template as UTF-8"
        ) from error


def chat_of_settings(spec: Spec, settings: FolderSettings) -> Chat | None:
    """chat_template.jinja takes the place of the config's templates, as in transformers."""
    file = settings.template_file
    templates = {"default": template_text(file)} if file else _listed(settings.config)
    tokens = {key: listed.token.text for key, listed in settings.named.items()}
    if not templates:
        return spec.chat
    if not tokens:  # such as a template that was put beside a bare tokenizer file
        roles = spec.known_roles()
        tokens = spelled(spec, {"bos_token": roles.bos, "eos_token": roles.eos, "pad_token": roles.pad})
    return chat_of(templates, tokens)


def gguf_templates(fields: Fields) -> dict[str, str]:
    return {
        key[len(GGUF_KEY) + 1 :] or "default": fields.get(key, str)
        for key in fields.raw
        if key == GGUF_KEY or key.startswith(GGUF_KEY + ".")
    }


def spelled(spec: Spec, ids: Mapping[str, int | None]) -> dict[str, str]:
    tokens = spec.tokens_by_id()
    return {key: text for key, id in ids.items() if id is not None and (text := tokens[id])}


def chat_of(templates: Mapping[str, str], tokens: Mapping[str, str]) -> Chat:
    return Chat(_pairs(templates), _pairs(tokens))


def _pairs(texts: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """JSON can spell a lone surrogate, which no Spec may hold."""

    def whole(text: str) -> str:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    return tuple(sorted((whole(name), whole(text)) for name, text in texts.items()))


def _listed(config: Fields) -> dict[str, str]:
    value = config.raw.get("chat_template")
    if not value or isinstance(value, str):
        return {"default": value} if value else {}
    if isinstance(value, dict):
        return {name: config.child("chat_template").get(name, str) for name in value}
    entries = [
        Fields(entry, config.file, f"chat_template[{at}]")
        for at, entry in enumerate(config.get("chat_template", list))
    ]
    return {entry.get("name", str): entry.get("template", str) for entry in entries}
