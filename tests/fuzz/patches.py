"""A patch hides no file from its card, and a diff is exactly the change."""

import re

from sayso.agents.codex import patch
from sayso.core import diffs
from tests.unit.test_diffs import apply_diff

_REPEATING_LINES = "".join(f"{number % 7}\n" for number in range(20))
_FILE = "import os\n\ndef main():\n    a = 1\n    b = 2\n\n    return a\n" + _REPEATING_LINES
_PATCH = """*** Begin Patch
*** Add File: new.py
+one
+two
*** Update File: app.py
*** Move to: main.py
@@ def main():
     a = 1
-    b = 2
+    b = 3
@@
 5
+6
*** End of File
*** Delete File: old.py
*** End Patch
"""
# What the mutator may insert.
_FRAGMENTS = (
    *("\n", "\r\n", " ", "\n ", "\n+x", "\n-", "\n@@", "\n@@ 3"),
    *("\n*** End of File", "\n*** Delete File: x", "\f"),
)


def make(mutator):
    patch_text = mutator.text(_PATCH, _FRAGMENTS)
    old = mutator.choice((_FILE, mutator.text(_FILE)))
    other = mutator.text(_FILE, _FRAGMENTS)
    return patch_text, old, other


def _added_lines(change):
    added = set()
    for hunk in change.hunks:
        added |= set(hunk.new) - set(hunk.old)
    return added - {""}


def check(patch_text, old, other):
    assert apply_diff(old, diffs.unified(old, other)) == other
    changes = patch.parse(patch_text)
    if changes is None:
        return "refused"
    named = re.findall(r"(?m)^\s*\*\*\* (?:Add|Update|Delete) File: (.*)", patch_text)
    assert [change.path for change in changes] == [path.rstrip() for path in named]
    for change in changes:
        added = _added_lines(change)
        assert all(f"+{line}\n" in diffs.fragments(change) for line in added)
        new = diffs.new_text(old, change)
        if new is not None:
            assert added <= set(new.split("\n"))
            assert apply_diff(old, diffs.unified(old, new)) == new
    return "read"
