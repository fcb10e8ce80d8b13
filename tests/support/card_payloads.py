"""Requests of every kind, as agents send them, made of awkward words that are each used once."""

import random
from collections.abc import Callable
from typing import NamedTuple


class _Oddity(NamedTuple):
    sent: str
    shown: str


_HIDDEN = [
    _Oddity("\x1b[2J", r"\x1b[2J"),
    _Oddity("\u202e", r"\u202e"),
    _Oddity("\u200b", r"\u200b"),
    _Oddity("\ufe0f", r"\ufe0f"),
    _Oddity("\u180b", r"\u180b"),
    _Oddity("\U000e0041", r"\U000e0041"),
    _Oddity("\ud83d", r"\ud83d"),
]
_PRINTABLE = [
    "",
    "",
    "",
    "漢字かな",
    "e\u0301\u0323",
    "🙂",
    "☺\ufe0f",
    "हिन्दी",
    "[b]",
    "&amp;",
    "__x__",
    "x" * 90,
]


class Words:
    """Hands out words, and remembers how each must look on screen."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.shown = []

    def _make(self, oddities):
        oddity = self.random.choice(oddities)
        number = len(self.shown)
        self.shown.append(f"w{number}{oddity.shown}z")
        return f"w{number}{oddity.sent}z"

    def plain(self):
        """A word that is written the same in JSON, and can be a file's name."""
        return self._make([_Oddity(text, text) for text in _PRINTABLE])

    def any(self):
        return self._make([_Oddity(text, text) for text in _PRINTABLE] + _HIDDEN)

    def line(self):
        gap = self.random.choice([" ", " ", "\t", "   "])
        return gap.join(self.any() for _ in range(self.random.randint(1, 4)))

    def text(self):
        return "\n".join(self.line() for _ in range(self.random.randint(1, 3)))

    def path(self):
        return f"{self.plain()}/{self.plain()}"

    def nested(self, depth=2):
        if depth == 0:
            return self.plain()
        return {self.plain(): [self.nested(depth - 1), None, 1.5], self.plain(): self.plain()}

    def unknown(self):
        """Fields that no card knows."""
        return {self.any(): self.text(), self.plain(): self.nested(1)}


# Each `@` is a word.
MARKDOWN = [
    "| @ | @ |\n|---|:-:|\n| src/@/deep/er/@.py | @ @ @ @ |\n| `@ | @` | @ \\| @ |\n| @ | @ | @ | @ |\n| @ |",
    "@ | @\n--|--\n@ | @ | @",
    "\n".join(f"{'  ' * depth}- @" for depth in range(24)) + "\n\n@",
    f"{'> ' * 30}@\n\n@",
    "```@ @ title=@\n@\n``` @\n```",
    "~~~@ @\n@",
    "[@](https://@.example/@ \"@ @\") and <https://@> and ![@](@.png '@')",
    '[@]: https://@ "@"\n[^@]: @',
    '<!-- @ -->\n<details @="@"><summary>@</summary>\n@\n</details>\n<script>@</script>',
    "# @ #\n@\n===\n###### @ {#@}\n---\n@: @\n---",
    "- [ ] @\n- [x] **@ @** *@* ~~@~~ `@` \\*@\\*\n\n      @ **@**",
]


def _markdown(words):
    templates = words.random.sample(MARKDOWN, len(MARKDOWN))
    first, *rest = "\n\n".join(templates).split("@")
    return first + "".join(words.any() + text for text in rest)


def _tool(name, tool_input, **fields):
    return {"tool_name": name, "tool_input": tool_input, **fields}


def _replacement(words):
    return {"old_string": words.text(), "new_string": words.text()}


def _shell(words):
    command = f"echo '{words.line()}' | tee \"$HOME/{words.any()}\" # {words.line()}\n{words.text()}"
    tool_input = {"command": command, "description": words.text(), **words.unknown()}
    folder = f"/srv/{words.path()}/{words.path()}"
    return _tool("Bash", tool_input, cwd=folder, agent_id="a1", agent_type=words.plain())


def _shell_with_odd_types(words):
    return _tool("Bash", {"command": words.line(), "description": words.nested(1)})


def _write(words):
    content = f"{words.text()}\n@@ {words.any()}\n"
    return _tool("Write", {"file_path": words.path(), "content": content, "new_string": words.line()})


def _edit(words):
    return _tool("Edit", {"file_path": words.path(), "path": [words.plain()], **_replacement(words)})


def _multi_edit(words):
    edits = [_replacement(words) | words.unknown(), words.line(), _replacement(words)]
    return _tool("MultiEdit", {"file_path": words.path(), "edits": edits, "new_string": words.line()})


def _notebook_edit(words):
    return _tool("NotebookEdit", {"notebook_path": words.path(), "new_source": words.text()})


def _patch(words):
    lines = [
        "*** Begin Patch",
        f"*** Add File: {words.path()}",
        f"+{words.line()}",
        f"*** Update File: {words.path()}",
        f"*** Move to: {words.path()}",
        f"@@ {words.line()}",
        f"-{words.line()}",
        f"+{words.line()}",
        f"*** Delete File: {words.path()}",
        "*** End Patch",
    ]
    return _tool("apply_patch", {"command": "\n".join(lines), **words.unknown()})


def _read(words):
    return _tool("Read", {"file_path": words.path(), **words.unknown()})


def _fetch(words):
    url = f"https://user@example.org/{words.any()}?{words.any()}#{words.any()}"
    return _tool("WebFetch", {"url": url, "prompt": words.text(), **words.unknown()})


def _mcp(words):
    name = "__".join(["mcp", *(words.plain() for _ in range(8))])
    return _tool(name, {words.line(): words.nested(), **words.unknown()})


def _not_an_object(words):
    return _tool(words.plain(), [words.nested(1), words.plain()])


def _question(words, **fields):
    options = [
        {"label": words.line(), "description": words.text(), "preview": words.text()},
        {"label": words.line(), **words.unknown()},
        words.line(),
    ]
    header = f"{words.plain()} {words.plain()} {words.plain()} {words.plain()} {words.plain()}"
    return {"question": words.text(), "header": header, "options": options, **fields}


def _questions(words):
    questions = [_question(words, multiSelect=True), _question(words, **words.unknown())]
    return _tool("AskUserQuestion", {"questions": questions, **words.unknown()})


def _plan(words):
    prompts = [{"tool": "Bash", "prompt": words.plain()}]
    tool_input = {"plan": _markdown(words), "planFilePath": words.path(), "allowedPrompts": prompts}
    return _tool("ExitPlanMode", tool_input)


def _grant(words):
    rules = [{"toolName": "Bash", "ruleContent": words.text()} for _ in range(3)]
    suggestions = [
        {"type": "addRules", "behavior": "allow", "rules": rules, "destination": "session"},
        {"type": "addDirectories", "directories": [words.path(), words.line()], "destination": "session"},
    ]
    return _tool("Bash", {"command": "make all"}, permission_suggestions=suggestions)


def _rule(words):
    suggestions = [{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]
    return _tool(f"mcp__{words.plain()}__{words.plain()}", {}, permission_suggestions=suggestions)


def _opencode_edit(words):
    path = words.path()
    diff = f"@@ -1 +1 @@ {words.line()}\n-{words.line()}\n+{words.line()}\n@{words.line()}\n"
    permission = {"permission": "edit", "metadata": {"filepath": path, "diff": diff}}
    call = {"id": "p1", "tool": "edit", "input": {"filePath": path, **words.unknown()}}
    return {"permission": permission, "call": call}


def _opencode_fetch(words):
    permission = {"permission": "doom_loop", "patterns": [words.line()]}
    call = {"id": "p1", "tool": "webfetch", "input": {"url": f"https://example.org/{words.any()}"}}
    return {"permission": permission, "call": call}


def _opencode_questions(words):
    return {"question": {"questions": [_question(words, multiple=True)]}, "call": {"id": "q1"}}


def _pi_edit(words):
    edit = {"oldText": words.text(), "newText": words.text(), "new_string": words.line(), **words.unknown()}
    call = {"id": "p1", "tool": "edit", "input": {"path": words.path(), "edits": [edit]}}
    return {"call": call, "attended": True}


def _dsh_edit(words):
    arguments = {"command": "create", "path": words.path(), "file_text": words.text(), **words.unknown()}
    return {"id": "p1", "tool": "str_replace_editor", "arguments": arguments}


class Kind(NamedTuple):
    """One kind of card."""

    make: Callable[[Words], dict]
    agent: str = "claude"
    event: str = "PermissionRequest"
    opened_by: str = ""  # the key that leads to the form which shows the words


KINDS = {
    "shell": Kind(_shell),
    "shell with odd types": Kind(_shell_with_odd_types),
    "write": Kind(_write),
    "edit": Kind(_edit),
    "several edits": Kind(_multi_edit),
    "notebook": Kind(_notebook_edit),
    "patch": Kind(_patch, "codex"),
    "read": Kind(_read),
    "fetch": Kind(_fetch),
    "mcp": Kind(_mcp),
    "not an object": Kind(_not_an_object),
    "questions": Kind(_questions),
    "plan": Kind(_plan),
    "grant": Kind(_grant, opened_by="a"),
    "rule": Kind(_rule, opened_by="a"),
    "opencode edit": Kind(_opencode_edit, "opencode", "request"),
    "opencode fetch": Kind(_opencode_fetch, "opencode", "request"),
    "opencode questions": Kind(_opencode_questions, "opencode", "request"),
    "pi edit": Kind(_pi_edit, "pi", "request"),
    "dsh edit": Kind(_dsh_edit, "dsh", "approval"),
}
