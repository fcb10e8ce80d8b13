"""docs/agents.md, from the adapters."""

from sayso.agents import AGENTS
from sayso.storage.paths import tilde
from tests.manual.markdown import DOCS, GENERATED_NOTE, table

_HEADING = "Agent", "Modes", "Takes or gives", "File that Sayso writes (variable that moves it)", "Proof"


def render():
    return f"""{GENERATED_NOTE}
# Agents

Every agent shows its state and new replies on the board. Each name leads to a page with its limits.

{table(_HEADING, [_row(agent) for agent in AGENTS.values()])}

"Tested" means that `make test-agents` runs that version of the real CLI, on Linux.
"From documentation" means that the adapter has met only documented payloads or a stand-in.

"Always" is the agent's own lasting grant. Sayso's [rules](rules.md) work for every agent that it can answer.
"""


def _row(agent):
    file = f"`{tilde(agent.settings_file())}`"
    if agent.folder_variable:
        file += f" (`{agent.folder_variable}`)"
    return (
        f"[{agent.title}](agents/{_page_of(agent)}) `{agent.name}`",
        ", ".join(agent.modes),
        ", ".join(agent.abilities) or "-",
        file,
        f"tested with {agent.tested_with}" if agent.tested_with else "from documentation",
    )


def _page_of(agent):
    """The agent's own page, or else the shared one whose title names it."""
    folder = DOCS / "agents"
    if (folder / f"{agent.name}.md").exists():
        return f"{agent.name}.md"
    for page in sorted(folder.glob("*.md")):
        title = page.read_text().partition("\n")[0]
        if agent.title in title:
            return page.name
    raise AssertionError(f"no page in docs/agents/ is about {agent.title}")
