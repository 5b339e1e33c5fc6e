"""The measures of opendataloader-bench and of the ICDAR 2013 table competition. Each is from 0 to 1."""

import html
import re
import unicodedata
from collections import Counter
from itertools import pairwise
from statistics import fmean

import lxml.html
from apted import APTED, Config
from rapidfuzz.distance import Indel, Levenshtein

PIPE_TABLE = re.compile(r"^\|.*\n\|(?: --- \|)+(?:\n\|.*)*", re.M)


class Node:
    def __init__(self, label, text="", children=()):
        self.label, self.text, self.children = label, " ".join(text.split()), list(children)

    def count_nodes(self):
        return 1 + sum(child.count_nodes() for child in self.children)


class EditCosts(Config):
    def rename(self, first, second):
        return Levenshtein.normalized_distance(first.text, second.text) if first.label == second.label else 1


def normalize_markdown(markdown):
    """Remove page markers and escapes, and write tables in HTML, as the ground truth does."""

    def format_table(match):
        header, _, *rows = (re.split(r"(?<!\\)\|", line)[1:-1] for line in match[0].split("\n"))
        cells = [("th", header), *(("td", row) for row in rows)]
        rows = ("".join(f"<{tag}>{html.escape(cell.strip())}</{tag}>" for cell in row) for tag, row in cells)
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    markdown = PIPE_TABLE.sub(format_table, re.sub(r"(?m)^\*Page \d+\*$", "", markdown))
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", markdown)


def parse_tables(text):
    """Return a tree of tables, rows and cells. A cell's label is its column span and row span."""

    def parse_cell(cell):
        return Node((int(cell.get("colspan", 1)), int(cell.get("rowspan", 1))), " ".join(cell.itertext()))

    tables = map(lxml.html.fromstring, re.findall(r"<table.*?</table>", text, re.S))
    rows_by_table = ([Node("row", "", map(parse_cell, row)) for row in table.iter("tr")] for table in tables)
    return Node("root", "", [Node("table", "", rows) for rows in rows_by_table])


def parse_outline(text):
    preamble, *parts = re.split(r"(?m)^#{1,6} +(.*)$", text)
    bodies = [[Node("text", body)] if body.strip() else [] for body in (preamble, *parts[1::2])]
    sections = [Node("heading", title, body) for title, body in zip(parts[::2], bodies[1:], strict=True)]
    return Node("root", "", bodies[0] + sections)


def compare_trees(expected, actual, label, ignored_node_count):
    """Return the tree edit similarity, or None if `expected` has no child with `label`."""
    is_expected, is_present = (
        any(child.label == label for child in tree.children) for tree in (expected, actual)
    )
    if not is_expected or not is_present:
        return 0.0 if is_expected else None
    node_count = max(expected.count_nodes(), actual.count_nodes()) - ignored_node_count
    return max(0.0, 1 - APTED(expected, actual, EditCosts()).compute_edit_distance() / node_count)


def score_page(expected, actual):
    """Return the measures that apply to the page, and their mean as `overall`."""
    scores = {
        "order": Indel.normalized_similarity(" ".join(expected.split()), " ".join(actual.split())),
        "tables": compare_trees(parse_tables(expected), parse_tables(actual), "table", 1),
        "headings": compare_trees(parse_outline(expected), parse_outline(actual), "heading", 0),
    }
    scores = {name: score for name, score in scores.items() if score is not None}
    return scores | {"overall": fmean(scores.values())}


def count_adjacent_cells(text):
    """Count the pairs of non-empty cells that are adjacent in a row or column, by their letters and digits."""
    pairs = Counter()
    for table in parse_tables(text).children:
        cell_by_position, key_by_cell = {}, {}
        for row_index, row in enumerate(table.children):
            column_index = 0
            for cell in row.children:
                while (row_index, column_index) in cell_by_position:
                    column_index += 1
                plain_text = unicodedata.normalize("NFKC", re.sub("</?su[bp]>", "", cell.text))
                key_by_cell[cell] = "".join(filter(str.isalnum, plain_text)).lower()
                for column_offset in range(cell.label[0]):
                    for row_offset in range(cell.label[1]):
                        cell_by_position[row_index + row_offset, column_index + column_offset] = cell
        for axis in (0, 1):
            positions = [position for position, cell in cell_by_position.items() if key_by_cell[cell]]
            positions.sort(key=lambda position, axis=axis: (position[axis], position[1 - axis]))
            neighbors = {
                (cell_by_position[first], cell_by_position[second])
                for first, second in pairwise(positions)
                if first[axis] == second[axis]
            }
            pairs.update((axis, key_by_cell[a], key_by_cell[b]) for a, b in neighbors if a is not b)
    return pairs


def compute_table_f1(documents):
    """Return the F1 of adjacent cells over `documents`, which holds `(expected, actual)` texts."""
    precisions, recalls = [], []
    for texts in documents:
        expected, actual = map(count_adjacent_cells, texts)
        recalls.append((expected & actual).total() / expected.total())
        if actual:
            precisions.append((expected & actual).total() / actual.total())
    precision, recall = fmean(precisions), fmean(recalls)
    return 2 * precision * recall / (precision + recall)
