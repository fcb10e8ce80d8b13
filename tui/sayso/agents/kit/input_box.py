"""Reading an agent's input box off its screen."""

import re

from sayso.agents.base import Agent

_STYLE = re.compile(r"\x1b\[([\d;:]*)m")
_COLOUR = re.compile(r"[345]8;(5;\d+|2;\d+;\d+;\d+)")
_SEARCH = re.compile(r"\(?reverse-i-search|\(r:\)")
_FRAME = " \xa0│┃─╭╮╰╯▀▄"


def _lines(screen: str) -> list[tuple[str, str]]:
    """Each line as it shows, and without its dim parts, which are placeholders."""
    whole, bright, is_dim = "", "", False
    for number, part in enumerate(_STYLE.split(screen)):
        if number % 2:
            for code in _COLOUR.sub("x", part).split(";"):
                is_dim = code == "2" or (is_dim and code not in ("", "0", "22"))
        else:
            whole, bright = whole + part, bright + (re.sub(r"[^\n]", " ", part) if is_dim else part)
    return list(zip(whole.split("\n"), bright.split("\n"), strict=True))


def draft(agent: Agent, screen: str) -> str | None:
    """The start of what is typed in the input box. None if no box shows, as in a menu or an editor."""
    lines = _lines(screen)
    # Earlier prompts stand above it with the same mark.
    for number in reversed(range(len(lines))):
        whole, bright = lines[number]
        start = len(whole) - len(whole.lstrip(_FRAME))
        above = lines[number - 1][0]
        if _SEARCH.match(whole, start) or (whole[start : start + 1] == "!" and not above.strip(_FRAME)):
            return None  # the box searches the history, or takes a shell command
        rest = whole[start + 1 :].strip(_FRAME)
        if start == len(whole) or whole[start] not in agent.prompt_marks:
            continue
        if re.match(r"\d+\. ", rest):  # a menu's cursor
            return None
        if rest.startswith(agent.placeholders):
            return ""
        below = lines[number + 1][1].strip(_FRAME) if number + 1 < len(lines) and not rest else ""
        return bright[start + 1 :].strip(_FRAME) or below
    return None
