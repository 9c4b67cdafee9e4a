"""Parse a script into a syntax tree with tree-sitter, in time that is linear in its length.

The limits count work and not time, so a script gets the same answer on every machine and in every replay.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter

MAX_BYTES = 256 << 10
MAX_PASSES = 32
"""How many times over the lexer may read a script. It rereads a run of comments after each one of them."""

NAMES = {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
"""The types of the nodes that name a variable."""

_CHUNK_BYTES = 256
_ESCAPE = re.compile(r"\\u(?:([0-9a-fA-F]{4})|\{0*([0-9a-fA-F]{1,5})\})")
_local = threading.local()


class Unsure(Exception):
    """The analysis cannot tell what the script does."""


@dataclass(slots=True, eq=False, repr=False)
class SyntaxNode:
    """A node of the tree. `type` and `role` are the names of a rule and a field in tree-sitter-javascript.

    Comments and punctuation are left out. Unlike tree-sitter's own nodes, it finds its parent in one step.
    """

    type: str
    role: str | None
    parent: "SyntaxNode"
    source: bytes
    start: int
    end: int
    children: list["SyntaxNode"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.source[self.start : self.end].decode()

    @property
    def name(self) -> str:
        r"""The identifier that the node spells, with escapes such as `\u0061` decoded."""
        name = self.text
        if "\\" in name:
            name = _ESCAPE.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), name)
        if not name.isprintable():
            raise Unsure  # The engine may take the character for white space.
        return name

    @property
    def place(self) -> tuple[str, str | None]:
        """The parent's type, and this node's role in it."""
        return self.parent.type, self.role

    def child(self, role: str) -> "SyntaxNode | None":
        return next((child for child in self.children if child.role == role), None)

    def with_parentheses(self) -> "SyntaxNode":
        """Return the outermost parentheses around this node, or else the node itself."""
        node = self
        while node.parent.type == "parenthesized_expression":
            node = node.parent
        return node


@contextmanager
def parse(code: str) -> Iterator[list[SyntaxNode]]:
    """Give the nodes of the code's tree in source order, the root first. Raise Unsure if it has none."""
    try:
        nodes = _nodes(code.encode())
    except UnicodeEncodeError:
        raise Unsure from None
    try:
        yield nodes
    finally:
        for node in nodes:  # Without its cycles, the tree is freed at once.
            node.children.clear()


def _nodes(source: bytes) -> list[SyntaxNode]:
    cursor = _tree(source).walk()
    parent = SyntaxNode("program", None, None, source, 0, len(source))  # type: ignore[arg-type]
    parent.parent, nodes = parent, [parent]
    has_next = cursor.goto_first_child()
    while has_next:
        raw, role = cursor.node, cursor.field_name
        assert raw
        if (kind := raw.type) == "html_comment" or (
            kind == "<" and source.startswith(b"<!--", raw.start_byte)
        ):
            raise Unsure  # The engine has its own rules for where `<!--` and `-->` begin a comment.
        if kind != "comment" and (role or raw.is_named):
            node = SyntaxNode(kind, role, parent, source, raw.start_byte, raw.end_byte)
            parent.children.append(node)
            nodes.append(node)
            if cursor.goto_first_child():
                parent = node
                continue
        while not (has_next := cursor.goto_next_sibling()) and cursor.goto_parent():
            parent = parent.parent
    return nodes


def _tree(source: bytes) -> "tree_sitter.Tree":
    if len(source) > MAX_BYTES:
        raise Unsure
    parser, chunk = _parser()
    chunks_left = MAX_PASSES * (len(source) // _CHUNK_BYTES + 8)

    def read(offset: int, _point: object) -> bytearray:
        nonlocal chunks_left
        chunks_left -= 1
        chunk[:] = source[offset : offset + _CHUNK_BYTES] if chunks_left > 0 else b""
        return chunk

    try:
        # Recovering from errors is slow, and its tree would be a guess.
        tree = parser.parse(read, progress_callback=lambda _offset, has_error: has_error)
    except ValueError:
        raise Unsure from None
    finally:
        parser.reset()
    if chunks_left <= 0 or tree.root_node.has_error:
        raise Unsure
    return tree


def _parser() -> tuple["tree_sitter.Parser", bytearray]:
    """Return this thread's parser, and its one input buffer: tree-sitter frees none that it is given."""
    if not hasattr(_local, "parser"):
        import tree_sitter
        import tree_sitter_javascript

        _local.parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))
        _local.chunk = bytearray()
    return _local.parser, _local.chunk
