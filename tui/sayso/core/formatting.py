"""Numbers in a short form, with a noun, or as bars."""

_UNITS = {"B": 10**9, "M": 10**6, "k": 10**3}
# With three digits, this share of a unit rounds up to a whole one: 999,500 is `1M`.
_ROUNDS_TO_ONE = 0.9995


def compact(count: int) -> str:
    """At most three digits and a unit, such as `12.3k`."""
    for unit, size in _UNITS.items():
        if count >= size * _ROUNDS_TO_ONE:
            return f"{count / size:.3g}{unit}"
    return str(count)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def bar(share: float, width: int) -> str:
    """A bar, exact to half a cell. Any share above zero shows."""
    if share <= 0:
        return ""
    half_cells = max(1, round(min(1.0, share) * width * 2))
    whole_cells, remainder = divmod(half_cells, 2)
    drawn = "━" * whole_cells
    if remainder:
        drawn += "╸"
    return drawn
