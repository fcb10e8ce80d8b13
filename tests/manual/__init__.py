"""The parts of the manual that follow from the code. A test fails while they are out of date.

Each module has a `render()`, which returns the whole text of one page. For a table inside a page that is
otherwise written by hand, `render()` returns `markdown.with_section(...)`.
"""

from tests.manual import agents, configuration, keys, protocol

# By the page's path under docs/.
PAGES = {
    "agents.md": agents.render,
    "configuration.md": configuration.render,
    "keys.md": keys.render,
    "protocol.md": protocol.render,
}
