"""Download a tokenizer's files from the Hugging Face hub."""

from piecework.catalog import hub_cache, hub_errors
from piecework.catalog.hub_client import Repository
from piecework.catalog.layouts import LAYOUTS, Layout, settings_for
from piecework.errors import NotFoundError
from piecework.formats.chat_templates import template_text
from piecework.formats.json_fields import parse_json
from piecework.formats.kinds import CHAT_TEMPLATE, READABLE, kind_of
from piecework.formats.source import File


def download(repo: str, revision: str | None, *, offline: bool) -> tuple[str, ...]:
    """Keep the repository's best set of files in our cache, and return their paths."""
    if offline:
        raise hub_errors.switched_off(repo, revision)
    remote = Repository(repo, revision)
    for layout in LAYOUTS:
        if files := _read_layout(remote, layout):
            return hub_cache.keep(repo, revision, files | _read_settings(remote, layout[0]))
    raise NotFoundError(
        f"{remote.label} has no tokenizer that Piecework reads; name a repository with {READABLE}, "
        "such as the model's base"
    )


def _read_layout(remote: Repository, layout: Layout) -> dict[str, bytes]:
    files = {}
    for name in layout:
        if (data := remote.read(name)) is None:
            return {}
        # Or else a proxy's log-in page would be kept for good.
        kind_of(data, f"{name} in {remote.label}")
        files[name] = data
    return files


def _read_settings(remote: Repository, main: str) -> dict[str, bytes]:
    files = {}
    for name in settings_for(main):
        if (data := remote.read(name)) is not None:
            check = template_text if name == CHAT_TEMPLATE else parse_json
            check(File(f"{name} in {remote.label}", data))
            files[name] = data
    return files
