"""Large numbers, short or as bars."""


def compact(count: int) -> str:
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{unit}"
    return str(count)


def bar(share: float, width: int) -> str:
    """A bar to half a cell. Anything above nothing shows."""
    halves = max(share > 0, round(min(1.0, share) * width * 2))
    return "━" * (halves // 2) + "╸" * (halves % 2)
