"""The report of `embed`."""

from __future__ import annotations

from itertools import zip_longest

from piecework.analysis.embeddings import EmbeddedText, Neighbour, Neighbourhood
from piecework.report.document import Cell, Column, KeyFigure, Report, Section, Table
from piecework.report.screen import Screen, token_label


def embeddings_report(result: EmbeddedText, screen: Screen, dimensions: int) -> Report:
    """Each vector's first `dimensions` numbers are shown, and tokens are written for `screen`."""
    quotes = result.token_count > 0  # IDs and vectors give a text away as its tokens do
    sections = [Section("Rows", [_rows(result, screen, min(dimensions, result.width))], quotes)]
    if result.neighbours:
        why = "Training gives tokens that are used alike similar vectors. An ID only says where a row lies."
        tables = [_neighbours(each, screen) for each in result.neighbours]
        sections.append(Section("Neighbours", [*tables, why], quotes))
    return Report(
        "An ID is a row number" + " (toy table)" * result.toy,
        f"The IDs of {result.tokenizer} select rows of {result.tensor} in {result.weights}.",
        [
            KeyFigure("Rows", f"{result.table_rows:,}", f"for {result.vocab_size:,} IDs"),
            KeyFigure("Numbers in a row", f"{result.width:,}", f"stored as {result.dtype}"),
        ],
        result.notes,
        sections,
    )


def _rows(result: EmbeddedText, screen: Screen, shown: int) -> Table:
    return Table(
        [
            Column("token"),
            Column("ID", "{}"),
            Column("norm", "{:.3f}"),
            *(Column(f"[{place}]", "{:.3f}") for place in range(shown)),
        ],
        [(token_label(screen, row.text), row.id, row.norm, *row.vector[:shown]) for row in result.rows],
        f"The first {shown:,} of each row's {result.width:,} numbers" if shown < result.width else "",
    )


def _neighbours(centre: Neighbourhood, screen: Screen) -> Table:
    def cells(each: Neighbour | None) -> tuple[Cell, ...]:
        return ("", "", "") if each is None else (token_label(screen, each.text), each.id, each.cosine)

    numbers = Column("ID", "{}"), Column("cosine", "{:.3f}", missing="none")
    return Table(
        [Column("by vector"), *numbers, Column("by ID"), *numbers],
        [(*cells(near), *cells(beside)) for near, beside in zip_longest(centre.by_vector, centre.by_id)],
        f"Nearest to {token_label(screen, centre.text)} (ID {centre.id})"
        + (
            "" if centre.by_vector else ": none by vector, since a cosine needs finite rows that are not zero"
        ),
    )
