"""docs/keys.md, from the bindings."""

from sayso.config.keymap import BINDINGS, NO_KEY, Keymap
from tests.manual.markdown import GENERATED_NOTE, table

_SCOPES = {
    "card": "On a card",
    "board": "On the board",
    "settings": "In the settings",
    "rules": "In the rules",
    "change": "Before a file is written",
    "all": "Everywhere",
}


def render():
    sections = "\n".join(_section(scope, title) for scope, title in _SCOPES.items())
    return f"""{GENERATED_NOTE}
# Keys

`?` lists the keys as they are bound now. The mouse scrolls, picks rows and presses the keys in the footer.
To rebind a key, give its name in the [config](configuration.md):

```toml
[keys]
allow = "f2"
deny = ["n", "ctrl+n"]
```

Your binding takes its key from any default on the same screen, so it goes on working when a later release
gives that key a meaning. The other action loses that key on every screen. If it has no other, the footer and
the help show `{NO_KEY}`.

These bindings are reported and not used:

- Two of your own that give one key to two actions on the same screen.
- `allow` or `always` on a key that cards have had since the first release, such as `n`, or another action on
  `y` or `a`. Rebind the key's present action too, and both are used.
- Enter or Space for allowing.

{sections}"""


def _section(scope, title):
    rows = [_row(binding) for binding in BINDINGS.values() if binding.scope == scope]
    return f"## {title}\n\n{table(('Key', 'Does', 'Name'), rows)}\n"


def _row(binding):
    keys = Keymap({}).shown(binding.action, every=True).split()
    return " ".join(f"`{key}`" for key in keys), binding.help, f"`{binding.action}`"
