"""A `Report` as one HTML page that needs nothing else: no script, and no request."""

from __future__ import annotations

import os
import re
from html import escape
from importlib.resources import files

from piecework.errors import Wording, as_keyword
from piecework.report.document import Report
from piecework.report.markup import Element, drawn, element, key_figures
from piecework.version import __version__

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
{title}
<style>
{styles}</style>
</head>
<body>
<main>
{body}
<footer>Made with Piecework {version}</footer>
</main>
</body>
</html>
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_ENDING = re.compile(rb"<footer>Made with Piecework \S+</footer>\s*</main>\s*</body>\s*</html>\s*\Z")
"""Every version's pages end so."""


def report_html(report: Report, wording: Wording = as_keyword, *, excerpts: bool = False) -> str:
    """A page is made to be sent, so it quotes the input only if `excerpts` are asked for."""
    report = (report if excerpts else report.figures_only()).worded(wording)
    brand, summary = element("p.brand", "Piecework report"), element("p.summary", report.summary)
    body = [element("header", brand, element("h1", report.title), summary), key_figures(report.figures)]
    body.append(element("ul.notes", *(element("li", note) for note in report.notes)))
    for section in report.sections:
        blocks = (drawn(block, section.title) for block in section.blocks)
        body.append(element("section", element("h2", section.title), *blocks))
    sheets = files("piecework.report") / "page.css", files("piecework.report") / "static/css/blocks.css"
    return _PAGE.format(
        policy=_POLICY,
        title=_html(element("title", report.title)),
        styles="".join(sheet.read_text("utf-8") for sheet in sheets),
        body="\n".join(_html(part) for part in body if part.children),
        version=__version__,
    )


def is_report(path: str) -> bool:
    """Whether `report_html` wrote this file."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - 200, 0))
        return bool(_ENDING.search(file.read()))


def _html(node: Element | str) -> str:
    if isinstance(node, str):
        return escape(node, quote=False)
    style = ";".join(f"{name}:{value}" for name, value in node.style.items())
    attributes = node.attributes | ({"style": style} if style else {})
    listed = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{node.tag}{listed}>{''.join(map(_html, node.children))}</{node.tag}>"
