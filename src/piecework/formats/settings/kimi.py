"""A folder of Moonshot's: a rank file, whose pattern and reserved tokens are only in the model's code.

That code never runs. The facts follow tokenization_kimi.py, which Moonlight calls tokenization_moonshot.py.
"""

from dataclasses import replace

from piecework.formats.checks import check_id
from piecework.formats.settings.files import FolderSettings
from piecework.spec import AddedToken, Chat, Framing, Roles, Spec

_CLASSES = ("tokenization_kimi.TikTokenTokenizer", "tokenization_moonshot.TikTokenTokenizer")
_RESERVED = 256

# That code sorts the keys of the tools before the template sees them. A macro can return only text, so the
# sorted value comes back in a namespace.
_SORT_TOOLS = """\
{%- macro sort_keys(value, out) -%}
  {%- set all = namespace(parts=[]) -%}
  {%- if value is mapping -%}
    {%- for key, part in value | dictsort(true) -%}
      {{- sort_keys(part, out) -}}{%- set all.parts = all.parts + [(key, out.value)] -%}
    {%- endfor -%}
    {%- set out.value = dict(all.parts) -%}
  {%- elif value is sequence and value is not string -%}
    {%- for part in value -%}
      {{- sort_keys(part, out) -}}{%- set all.parts = all.parts + [out.value] -%}
    {%- endfor -%}
    {%- set out.value = all.parts -%}
  {%- else -%}
    {%- set out.value = value -%}
  {%- endif -%}
{%- endmacro -%}
{%- set sorted_tools = namespace(value=none) -%}
{%- if tools -%}{{- sort_keys(tools, sorted_tools) -}}{%- set tools = sorted_tools.value -%}{%- endif %}
"""
_REFUSE_TOOLS = """\
{%- if tools and not tools_ts_str -%}
  {{- raise_exception("this model's own code writes its tools as TypeScript, and does not run here") -}}
{%- endif %}
"""


def is_kimi(settings: FolderSettings) -> bool:
    """Other makers use the class's name too, so the module that the settings point to decides."""
    named = settings.config.raw.get("auto_map")
    named = named.get("AutoTokenizer") if isinstance(named, dict) else named
    return any(
        str(each).split("--")[-1] in _CLASSES for each in (named if isinstance(named, list) else [named])
    )


def with_reserved_tokens(spec: Spec, settings: FolderSettings) -> Spec:
    """The settings then rename some of them."""
    first = max(spec.model.vocab.values()) + 1
    check_id(first + _RESERVED - 1, "the last reserved token", settings.config.file)
    reserved = (AddedToken(f"<|reserved_token_{id}|>", id) for id in range(first, first + _RESERVED))
    return replace(spec, added=tuple(reserved), framing=Framing(), roles=Roles())


def as_tiktoken_finds_them(spec: Spec) -> Spec:
    """Every added token is special there, whatever flags the settings give it."""
    tokens = sorted(spec.added, key=lambda token: token.id)
    return replace(spec, added=tuple(AddedToken(token.text, token.id) for token in tokens))


def with_tools_prepared(chat: Chat) -> Chat:
    """From K2.5 on, a template expects the tools as TypeScript. Without it, it would quietly write JSON."""

    def prepared(source: str) -> str:
        if "tools" not in source:
            return source
        return (_REFUSE_TOOLS if "tools_ts_str" in source else _SORT_TOOLS) + source

    return replace(chat, templates=tuple((name, prepared(source)) for name, source in chat.templates))
