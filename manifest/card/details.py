"""Draws a stored detail: by its class if that fits it, and else as plain values under their keys."""

import logging
from typing import Any

from django.utils.translation import gettext as _
from pydantic import ValidationError

from tools.details import Detail, Drawing, Record
from tools.details.base import DETAILS
from tools.details.values import from_stored
from tools.registry import TOOLS

logger = logging.getLogger(__name__)


def draw(change: dict[str, Any]) -> Drawing:
    """Return the drawing of one change of a manifest or a receipt, given as JSON."""
    values, target = from_stored(change["detail"]), change["target"]
    if isinstance(values, dict) and (drawing := _typed(_class_of(change), target, values)):
        return drawing
    drawing = Drawing(target)
    if isinstance(values, dict):
        drawing.values(_compare_overwrite(drawing, values))
    else:
        drawing.value(_("Details"), values)
    return drawing


def _class_of(change: dict[str, Any]) -> type[Detail] | None:
    """Return the class that a change names or, as a stored one may name none, that its tool declares."""
    if name := change.get("detailType"):
        return DETAILS.get(name)
    return tool.detail if (tool := TOOLS.get(change["tool"])) else None


def _typed(detail_class: type[Detail] | None, target: str, values: Record) -> Drawing | None:
    """Return the class's drawing of these values, or None if they don't fit it."""
    if detail_class is None:
        return None
    drawing = Drawing(target)
    if "before" not in detail_class.model_fields:
        values = _compare_overwrite(drawing, values)
    try:
        detail_class.model_validate(values, by_name=False).draw(drawing)
    except ValidationError:
        return None
    except Exception:
        logger.exception("The detail %s could not draw itself.", detail_class.type_name)
        return None
    return drawing


def _compare_overwrite(drawing: Drawing, values: Record) -> Record:
    """Draw `before` beside `after`, or either alone, and return the other values."""
    sides = {key: values[key] for key in ("before", "after") if isinstance(values.get(key), dict)}
    if len(sides) == 2:
        drawing.compare(**sides)
    else:
        drawing.values(sides)
    return {key: value for key, value in values.items() if key not in sides}
