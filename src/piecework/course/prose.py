"""Markdown to plain nodes, with its expressions computed and its glossary terms found."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, cast

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from piecework.course.expressions import EXPRESSION, Values
from piecework.course.model import Inline, Node, NodeType, Prose
from piecework.course.source import Source

_TERM = re.compile(r"\[\[([^\[\]]+)\]\]")
_CODE_FENCES = ("", "text", "python", "sh", "json")
_CONTAINERS = {"p", "h3", "h4", "em", "strong", "ul", "ol", "li", "blockquote", "hr", "br"}
_CONTAINERS |= {"table", "thead", "tbody", "tr", "th", "td"}


def _rule(name: str, pattern: re.Pattern[str]) -> Callable[[StateInline, bool], bool]:
    def rule(state: StateInline, silent: bool) -> bool:
        found = pattern.match(state.src, state.pos, state.posMax)
        if found:
            if not silent:
                state.push(name, "", 0).content = found[1]
            state.pos = found.end()
        return bool(found)

    return rule


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKDOWN.inline.ruler.before("link", "expression", _rule("expression", EXPRESSION))
_MARKDOWN.inline.ruler.before("link", "term", _rule("term", _TERM))


class TopLevelNode(NamedTuple):
    """A paragraph, list, fence or the like, at the top level of a file."""

    tree: SyntaxTreeNode
    source: Source
    """Of a fence, what is inside it."""
    block: str
    """The name on a fence that is not code."""


class Chapter(NamedTuple):
    """A `##` heading and what follows it. The first of a file has no heading, and so no ID."""

    id: str
    title: str
    source: Source
    parts: list[TopLevelNode]


def chapters(source: Source) -> list[Chapter]:
    found = [Chapter("", "", source, [])]
    for tree in SyntaxTreeNode(_MARKDOWN.parse(source.text)).children:
        at = source.lines(*tree.map or (0, 0))
        if tree.tag == "h2":
            title, _, anchor = tree.children[0].content.partition(" {#")
            id = anchor.removesuffix("}") or "-".join(re.findall(r"\w+", title.lower()))
            if not re.fullmatch(r"[\w-]+", id) or any(id == chapter.id for chapter in found):
                raise at.fault(
                    f"the anchor {id!r} is taken or malformed; end the heading with a new {{#anchor}}"
                )
            found.append(Chapter(id, title.strip(), at, []))
        elif tree.type == "fence" and tree.info.strip() not in _CODE_FENCES:
            found[-1].parts.append(
                TopLevelNode(tree, at.lines(1)._replace(text=tree.content), tree.info.strip())
            )
        else:
            found[-1].parts.append(TopLevelNode(tree, at, ""))
    return found


class Writer:
    """Makes the prose of one file. `terms` takes each name of a glossary term, casefolded, to its ID."""

    def __init__(self, values: Values, terms: Mapping[str, str]) -> None:
        self.values = values
        self._terms = terms

    def part(self, part: TopLevelNode) -> Prose:
        return self._nodes(part.source, [part.tree])

    def prose(self, source: Source, text: str) -> Prose:
        return self._nodes(source, SyntaxTreeNode(_MARKDOWN.parse(text)).children)

    def inline(self, source: Source, text: str) -> Inline:
        return self._nodes(source, SyntaxTreeNode(_MARKDOWN.parseInline(text.strip())).children)

    def _nodes(self, source: Source, trees: Iterable[SyntaxTreeNode]) -> tuple[Node, ...]:
        nodes: list[Node] = []
        for node in (node for tree in trees for node in self._convert(source, tree)):
            if node.type == "text" and nodes and nodes[-1].type == "text":
                nodes[-1] = Node("text", nodes[-1].text + node.text)
            elif node != Node("text"):
                nodes.append(node)
        return tuple(nodes)

    def _convert(self, source: Source, tree: SyntaxTreeNode) -> Iterator[Node]:
        children = self._nodes(source, tree.children)
        if tree.type == "inline" or tree.hidden:  # a tight list hides its paragraphs
            yield from children
        elif tree.type == "text":
            for opening in ("{{", "[["):
                if opening in tree.content:
                    raise source.fault(
                        f"a {opening} is not closed; close it, or put it in code", tree.content
                    )
            yield Node("text", tree.content)
        elif tree.type == "softbreak":
            yield Node("text", " ")
        elif tree.type == "expression":
            yield self.values.node(source, tree.content)
        elif tree.type == "term":
            yield self._term(source, tree.content)
        elif tree.type == "code_inline":
            yield Node("code", self.values.text(source, tree.content))
        elif tree.type in ("fence", "code_block") and tree.info.strip() in _CODE_FENCES:
            yield Node("pre", self.values.text(source, tree.content.removesuffix("\n")))
        elif tree.type == "link":
            target = str(tree.attrs["href"])
            if not target.startswith(("https://", "#")):
                raise source.fault(f"the link {target!r} must start with https:// or #", target)
            yield Node("a", children=children, target=target)
        elif tree.tag in _CONTAINERS:
            yield Node(cast(NodeType, tree.tag), children=children, target=str(tree.attrs.get("start", "")))
        else:
            what = {"image": "an image", "heading": f"a heading of {tree.markup}"}.get(tree.type)
            raise source.fault(f"{what or f'a {tree.info} block'} cannot go here; see docs/course.md")

    def _term(self, source: Source, written: str) -> Node:
        name, _, shown = " ".join(written.split()).partition("|")
        if (id := self._terms.get(name.strip().casefold())) is None:
            raise source.fault(f"the glossary has no term {name!r}; add it to glossary.md", f"[[{written}")
        return Node("term", children=(Node("text", shown.strip() or name),), target=id)
