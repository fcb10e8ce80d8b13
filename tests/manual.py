"""Writes the pages of the manual that follow from the code. A test fails while they are out of date."""

import re
from pathlib import Path

from sayso.agents import AGENTS
from sayso.config.keymap import BINDINGS, Keymap
from sayso.storage.paths import tilde
from tests.support.scratch import scratch_home

DOCS = Path(__file__).resolve().parents[1] / "docs"
_NOTE = "<!-- Made by `make manual`. -->"
_SCOPES = {
    "card": "On a card",
    "board": "On the board",
    "settings": "In the settings",
    "rules": "In the rules",
    "change": "Before a file is written",
    "all": "Everywhere",
}


def _table(*rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def _page_of(agent):
    pages = {page.stem: page.read_text() for page in (DOCS / "agents").glob("*.md")}
    named = (
        name for name, text in sorted(pages.items()) if re.search(rf"\A# .*{re.escape(agent.title)}", text)
    )
    return agent.name if agent.name in pages else next(named)


def agents():
    rows = [
        (
            f"[{agent.title}](agents/{_page_of(agent)}.md) `{agent.name}`",
            ", ".join(agent.modes),
            ", ".join(agent.abilities) or "-",
            f"`{tilde(agent.settings_file())}`"
            + (f" (`{agent.folder_variable}`)" if agent.folder_variable else ""),
            f"tested with {agent.tested_with}" if agent.tested_with else "from documentation",
        )
        for agent in AGENTS.values()
    ]
    heading = "Agent", "Modes", "Takes or gives", "File that Sayso writes (variable that moves it)", "Proof"
    return f"""{_NOTE}
# Agents

Every agent shows its state and new replies on the board. Each name leads to a page with its limits.

{_table(heading, *rows)}

"Tested" means that `make test-agents` runs that version of the real CLI, on Linux.
"From documentation" means that the adapter has met only documented payloads or a stand-in.

"Always" is the agent's own lasting grant. Sayso's [rules](rules.md) work for every agent that it can answer.
"""


def keys():
    keymap, parts = Keymap({}), []
    for scope, title in _SCOPES.items():
        rows = [
            (
                " ".join(f"`{key}`" for key in keymap.shown(b.action, every=True).split()),
                b.help,
                f"`{b.action}`",
            )
            for b in BINDINGS.values()
            if b.scope == scope
        ]
        parts.append(f"## {title}\n\n{_table(('Key', 'Does', 'Name'), *rows)}\n")
    return f"""{_NOTE}
# Keys

`?` lists the keys as they are bound now. The mouse scrolls, picks rows and presses the keys in the footer.
To rebind a key, give its name in the [config](configuration.md):

```toml
[keys]
allow = "f2"
deny = ["n", "ctrl+n"]
```

A key that would do two things on one screen is refused, and so are Enter and Space for allowing.

{chr(10).join(parts)}"""


PAGES = {"agents.md": agents, "keys.md": keys}

if __name__ == "__main__":
    with scratch_home():
        for name, page in PAGES.items():
            (DOCS / name).write_text(page())
