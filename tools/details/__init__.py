"""Typed details of changes, and the primitives in which they draw themselves on the manifest card."""

from tools.details.base import Detail
from tools.details.drawing import Drawing, Record
from tools.details.values import CardValue

__all__ = ["CardValue", "Detail", "Drawing", "Record"]
