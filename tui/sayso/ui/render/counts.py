"""Lines added and removed."""

from sayso.ui.render.lines import Part
from sayso.ui.render.palette import Palette


def line_counts(added: int, removed: int, palette: Palette) -> list[Part]:
    """Each has a space before it. A zero is left out."""
    parts = []
    if added:
        parts.append((f" +{added:,}", palette.style("green")))
    if removed:
        parts.append((f" −{removed:,}", palette.style("red")))
    return parts
