"""A handout or an answer key as one HTML page, which any browser prints."""

from html import escape

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_STYLE = """
body { max-width: 42rem; margin: 2rem auto; padding: 0 1rem; font: 11pt/1.45 system-ui, sans-serif; }
h1, h2, h3 { font-family: Georgia, serif; break-after: avoid; }
li, table, blockquote { break-inside: avoid; }
li > p { margin: 0.3em 0; }
ol > li + li { margin-top: 1em; }
ol ul { padding-left: 0; list-style: none; }
:not(pre) > code { padding: 0 0.2em; border: 1px solid #aaa; border-radius: 0.2em; white-space: pre-wrap; }
pre { white-space: pre-wrap; }
blockquote { margin-inline: 0; padding-left: 1em; border-left: 3px solid #aaa; }
table { border-collapse: collapse; }
th, td { padding: 0.25em 0.6em; border-bottom: 1px solid #aaa; text-align: left; }
@page { margin: 18mm; }
@media print { body { max-width: none; margin: 0; padding: 0; } }
"""


def page(markdown: str, title: str, language: str) -> str:
    return (
        f'<!doctype html>\n<html lang="{escape(language)}">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n{_MARKDOWN.render(markdown)}</html>\n"
    )
