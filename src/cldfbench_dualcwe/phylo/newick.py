"""Newick formatting and parsing. Both are iterative: large trees exceed the recursion limit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import newick
import numpy as np

from .tree import Tree, sort_topologically

# A quoted label, a comment, punctuation, an unquoted label, or any other character.
TOKEN_PATTERN = re.compile(r"'(?:[^']|'')*'|\[[^\]]*\]|[(),;:]|[^\s(),;:'\[\]]+|\S")
COMMENT_PATTERN = re.compile(r"\[.*\]", re.DOTALL)
SUPPORT_PATTERN = re.compile(r"\[&support=(\d+)\b")


class LabelledTree(NamedTuple):
    tree: Tree
    labels: list[str]  # one for each node; empty if it has none

    @property
    def tip_labels(self) -> list[str]:
        return self.labels[: self.tree.tip_count]


@dataclass(slots=True)
class _ParsedNode:
    parent: int
    branch_length: float = 0.0
    label: str = ""
    support: float = np.nan
    has_children: bool = False


def format_newick(
    tree: Tree,
    labels: Sequence[str],
    *,
    support_format: str = "",
    include_comments: bool = True,
    node_attributes: Sequence[str] | None = None,
) -> str:
    """Format `tree` as Newick, with support in percent in a comment after each internal node.

    `support_format` is a format string, such as "{}", that also makes support the node's label.
    `node_attributes` has further `key=value` text for the comment of each node, tips included.
    """
    children = tree.list_children()
    parts: list[str] = []
    stack: list[int | str] = [";", tree.root]  # nodes to visit and text to emit
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            parts.append(node)
            continue
        suffix = f":{tree.branch_lengths[node]:.6f}" if tree.parents[node] >= 0 else ""
        attributes = node_attributes[node] if node_attributes else ""
        if include_comments and (comment := _format_comment(tree, node, attributes)):
            suffix = f"[{comment}]{suffix}"
        if node < tree.tip_count:
            parts.append(labels[node] + suffix)
            continue
        if tree.support[node] >= 0:
            suffix = support_format.format(round(100 * tree.support[node])) + suffix
        stack.append(")" + suffix)
        for child in reversed(children[node]):
            stack += [child, ","]
        stack[-1] = "("
    return "".join(parts)


def build_newick_node(tree: Tree, labels: Sequence[str]) -> newick.Node:
    """Convert `tree` to a `newick.Node`, with support among each node's `properties`."""
    nodes = [newick.Node(label) for label in labels[: tree.tip_count]]
    children = tree.list_children()
    for node in range(tree.tip_count, len(tree)):
        nodes.append(newick.Node(comment=_format_comment(tree, node)))
        for child in children[node]:
            nodes[child].length = f"{tree.branch_lengths[child]:.6f}"
            nodes[node].add_descendant(nodes[child])
    return nodes[-1]


def _format_comment(tree: Tree, node: int, other_attributes: str = "") -> str:
    """Format a branch's attributes as a comment: in CLDF, a node label must be a language ID."""
    attributes = []
    if node >= tree.tip_count and tree.support[node] >= 0:
        attributes.append(f"support={round(100 * tree.support[node])}")
    if tree.is_no_claim is not None and tree.is_no_claim[node] and tree.parents[node] >= 0:
        attributes.append("no_claim=true")
    if other_attributes:
        attributes.append(other_attributes)
    return "&" + ",".join(attributes) if attributes else ""


def parse_newick(text: str) -> list[LabelledTree]:
    """Parse all trees in `text`. Raises `ValueError` if it is malformed."""
    trees = []
    nodes = [_ParsedNode(parent=-1)]
    current = 0

    def iter_tokens() -> Iterator[str]:
        """Yield all tokens but comments. A support comment applies to the current node."""
        for token in TOKEN_PATTERN.findall(text):
            if not COMMENT_PATTERN.match(token):
                yield token
            elif match := SUPPORT_PATTERN.match(token):
                nodes[current].support = int(match[1]) / 100

    tokens = iter_tokens()
    for token in tokens:
        node = nodes[current]
        if token in ("(", ","):
            parent = current if token == "(" else node.parent
            if parent < 0 or (token == "(" and (node.has_children or node.label)):
                raise ValueError(f"unexpected {token!r} after {node.label!r}")
            nodes[parent].has_children = True
            current = len(nodes)
            nodes.append(_ParsedNode(parent=parent))
        elif token == ")":
            current = node.parent
            if current < 0:
                raise ValueError("more ')' than '('")
        elif token == ":":
            node.branch_length = float(next(tokens, ""))
        elif token == ";":
            if current != 0:
                raise ValueError("more '(' than ')'")
            trees.append(_build_labelled_tree(nodes))
            nodes = [_ParsedNode(parent=-1)]
        elif token in "'[]":
            raise ValueError(f"unmatched {token!r}")
        else:
            word = token[1:-1].replace("''", "'") if token.startswith("'") else token
            node.label = f"{node.label} {word}".strip()
    if len(nodes) > 1 or not trees:
        raise ValueError("no tree that ends in ';'")
    return trees


def _build_labelled_tree(nodes: list[_ParsedNode]) -> LabelledTree:
    """Convert nodes in preorder to a `Tree`. Its tips keep their order."""
    is_internal = np.array([node.has_children for node in nodes])
    order = np.argsort(is_internal, kind="stable")
    new_indices = np.append(np.argsort(order), -1)  # the last entry maps -1 to itself
    parents = np.array([node.parent for node in nodes])
    branch_lengths = np.array([node.branch_length for node in nodes])
    result = sort_topologically(
        new_indices[parents[order]], branch_lengths[order], int((~is_internal).sum())
    )
    sorted_nodes = [nodes[index] for index in order[result.source_nodes].tolist()]
    return LabelledTree(
        tree=replace(result.tree, support=np.array([node.support for node in sorted_nodes])),
        labels=[node.label for node in sorted_nodes],
    )
