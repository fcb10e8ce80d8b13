"""A link as a QR code, in text."""

# Scanners want dark on light, so the rows must be drawn in these colours, whatever the terminal's are.
FOREGROUND = 231  # white, among the colours that no theme changes
BACKGROUND = 16  # black

_MARGIN = 2
# By whether the upper and the lower square are dark. With colours off, a dark terminal still gets it right.
_BLOCKS = {(0, 0): "█", (0, 1): "▀", (1, 0): "▄", (1, 1): " "}


def rows(link: str, width: int, height: int) -> list[str]:
    """No rows if it does not fit, since a part of it is useless."""
    import segno  # it is in the extra

    squares = list(segno.make_qr(link, error="L").matrix_iter(border=_MARGIN))
    squares.append((0,) * len(squares))  # their number is odd
    drawn = [
        "".join(_BLOCKS[pair] for pair in zip(upper, lower, strict=True))
        for upper, lower in zip(squares[::2], squares[1::2], strict=True)
    ]
    if len(drawn[0]) > width or len(drawn) > height:
        return []
    return drawn
