"""A request's body, made where its files are. It reads from disk, so it runs in a thread."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from sayso.core import diffs
from sayso.core.actions import Action, Dialog, Edit, FileChange, Plan, Questions, Shell, Web
from sayso.core.formatting import compact
from sayso.core.request import Request
from sayso.hub.requests import arguments
from sayso.hub.requests.risk_assessment import resolve, risks_of
from sayso.policy.shell import highlight
from sayso.protocol.results import Block, RequestDetail, Span
from sayso.storage.paths import tilde
from sayso.system.jsonl import open_regular

_MAX_FILE_SIZE = 8 * 1024 * 1024
_URL_TO_END_OF_HOST = re.compile(r"[^/]*/\s*/[^/?#]*")
_MAX_URL_TO_END_OF_HOST = 2000
_LEAVES_SANDBOX = Block("field", "it may run outside the agent's sandbox", "sandbox")


class _NoText(Exception):
    """Why a file has no text to compare with."""


def describe(request: Request, edited: str | None = None) -> RequestDetail:
    """With `edited`, the body that the request would have with that command."""
    ask = request.ask
    sandbox = (_LEAVES_SANDBOX,) if ask.leaves_sandbox else ()
    if edited is not None and isinstance(ask.action, Shell):
        ask = replace(ask, action=replace(ask.action, command=edited))
        return RequestDetail((*_blocks(ask.action, ""), *sandbox), risks_of(ask, request.project))
    return RequestDetail(
        blocks=(*_blocks(ask.action, ask.cwd or request.project), *sandbox),
        risks=request.risks,
        questions=ask.action.questions if isinstance(ask.action, Questions) else (),
        grant=ask.grant.effects if ask.grant else (),
        project=tilde(request.project),
        rows=(),
    )


def _blocks(action: Action, cwd: str) -> Iterator[Block]:
    match action:
        case Shell(command, reason):
            yield Block("shell", command, spans=tuple(Span(*span) for span in highlight(command)))
            if reason:
                yield Block("field", reason, "reason")
        case Edit(changes):
            yield from (_diff(change, cwd) for change in changes)
        case Web(url):
            yield Block("url", url, _host(url))
        case Plan(text):
            yield Block("markdown", text)
    if not isinstance(action, Dialog):
        yield from arguments.fields(action.arguments)


def _host(url: str) -> str:
    # Browsers and Node read a backslash as a slash.
    found = _URL_TO_END_OF_HOST.match(url[:_MAX_URL_TO_END_OF_HOST].replace("\\", "/"))
    if found is None or found.end() == _MAX_URL_TO_END_OF_HOST:
        return ""
    try:
        # Only this much of the URL, since `urlsplit` keeps what it is given in a cache.
        host = urlsplit(found[0]).hostname or ""
        return host if host.isascii() else f"{host} ({host.encode('idna').decode()})"
    except ValueError:
        return ""


def _read_text(path: str) -> str | None:
    """The file's text, or None if there is no file."""
    try:
        with open_regular(path) as file:
            size = os.fstat(file.fileno()).st_size
            if size > _MAX_FILE_SIZE:
                raise _NoText(f"a file of {compact(size)}B, too large to compare")
            data = file.read(_MAX_FILE_SIZE)
        if b"\0" not in data:
            return data.decode()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        why = f"the file there cannot be read: {error.strerror}" if error.errno else str(error)
        raise _NoText(why) from None
    except UnicodeDecodeError:
        pass
    raise _NoText(f"a binary file of {compact(size)}B")


def _shorten(path: str, cwd: str) -> str:
    return path.removeprefix(f"{cwd}/") if path.startswith(f"{cwd}/") else tilde(path)


def _diff(change: FileChange, cwd: str) -> Block:
    real = resolve(change.path, cwd)
    folder = resolve(cwd)
    notes: list[str] = []
    if change.diff:
        text = change.diff
    else:
        text, notes = _compare(change, real)
    if any(replacement.everywhere for replacement in change.replacements):
        notes.append("replaces every occurrence")
    if os.path.islink(os.path.join(cwd, change.path)):
        notes.append(f"through the link {_shorten(change.path, cwd)}")
    if change.moves_to:
        notes.append(f"moves to {_shorten(resolve(change.moves_to, cwd), folder)}")
    return Block("diff", text, _shorten(real, folder), ", ".join(notes))


def _compare(change: FileChange, path: str) -> tuple[str, list[str]]:
    """The diff against the file on disk, and notes about it."""
    notes = ["deleted"] if change.deletes else []
    try:
        old = _read_text(path)
    except _NoText as why:
        return diffs.unified("", change.content or "") or diffs.fragments(change), [*notes, str(why)]

    # Agents edit a CRLF file as if it had plain line ends, and keep its own.
    if old and "\r\n" in old and _has_no_bare_newline(old) and "\r" not in diffs.fragments(change):
        old = old.replace("\r\n", "\n")
        if change.content is not None and _has_no_bare_newline(change.content):
            change = replace(change, content=change.content.replace("\r\n", "\n"))
        elif change.content is not None:
            notes.append("the file has CRLF line ends and the new text does not")

    new = diffs.new_text(old or "", change)
    if new is None:
        return diffs.fragments(change), ["no such file" if old is None else "does not match the file on disk"]
    if old is None:
        notes = ["no such file"] if change.deletes else ["new file"]
    elif old == new and not change.moves_to and not notes:
        notes = ["no change"]
    return diffs.unified(old or "", new), notes


def _has_no_bare_newline(text: str) -> bool:
    return text.count("\n") == text.count("\r\n")
