"""An edit of a user's file comes out again byte for byte, or is refused with the file untouched."""

import contextlib
import json
import shutil
import tomllib
from pathlib import Path
from typing import NamedTuple

import yaml

from sayso.agents import AGENTS
from sayso.agents.base import Site
from sayso.agents.hook_file import HookFileAgent
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.fileedit.files import SettingsError
from sayso.fileedit.members import Member
from sayso.fileedit.toml_table import Table
from tests.fuzz.mutate import Mutator
from tests.support.agent_contracts import CONTRACTS

# For each format, the files to start from and the fragments that the mutator may insert.
_JSON = (
    b"{}",
    b'{"model": "x", "hooks": {}, "mcpServers": {}}\n',
    b'// Mine\n{\n  "hooks": { // these\n    "Stop": [ /* none */ ],\n  },\n'
    b'  "statusLine": {"a": 1}, // last\n}\n',
    b'{\n    "mcpServers": {\n        "mine": {"args": ["a"]}\n    },\n    "statusLine": null\n}',
)
_JSON_FRAGMENTS = (
    b" ",
    b"\n",
    b"\r\n",
    b"\r",
    b"\t",
    b",",
    b"// c\n",
    b"/* c */",
    b"//",
    b'"hooks": {},',
    b'"a": [],',
)
_TOML = (
    b"",
    b'model = "x" # mine\n\n[mcp_servers.mine]\ncommand = "a"\nargs = [\n  ["b"],\n]\n'
    b"\n[tui]\nat = 1979-05-27",
    b"# Mine\r\ntext = '''\r\n[mcp_servers.sayso]\r\n'''\r\n[[a.b]]\r\nc = { d = nan }\r\n\r\n",
)
_TOML_FRAGMENTS = (
    b" ",
    b"\n",
    b"\r\n",
    b"\t",
    b"# c\n",
    b"#",
    b"\n[mcp_servers]\n",
    b"\n[x]\n",
    b"'''",
    b"k.l = 1\n",
)
_YAML = (
    CONTRACTS["dsh"].theirs,
    b"[] # none\n",
    b"# Mine\n---\n  - insert:\n    - &a {id: x, on: !!js 'y'}\n    - *a\n"
    b"  - id: z\n    text: |+\n      a\n\n...\n",
)
_YAML_FRAGMENTS = (
    b" ",
    b"\n",
    b"\r\n",
    b"\r",
    b"# c\n",
    b" #",
    b"- ",
    b"---\n",
    b"...\n",
    b"&b ",
    b"|\n",
    b"? ",
    b"[]",
)
_OURS = {"command": "sayso", "args": ["mcp"]}


class _UserEdit(NamedTuple):
    """An edit that the user makes while Sayso's part is in the file."""

    seed: float
    fragments: tuple

    def apply(self, path):
        path.write_bytes(Mutator(self.seed).layout(path.read_bytes(), self.fragments))


def _maybe_user_edit(mutator, fragments):
    if mutator.random() < 0.3:
        return _UserEdit(mutator.random(), fragments)
    return None


def _mutated_json(mutator, original):
    """Changed in its values or, more often, in its layout."""
    with contextlib.suppress(ValueError, RecursionError):
        if mutator.random() < 0.4:
            value = mutator.value(json.loads(original))
            return json.dumps(value, indent=mutator.choice((None, 2, "\t"))).encode()
    return mutator.layout(original, _JSON_FRAGMENTS)


def make_json(mutator):
    agent = mutator.choice([agent for agent in AGENTS.values() if isinstance(agent, HookFileAgent)])
    original = mutator.choice((CONTRACTS[agent.name].theirs, mutator.choice(_JSON)))
    data = _mutated_json(mutator, original)
    mode = mutator.choice(agent.modes)
    return agent.name, mode.value, data, _maybe_user_edit(mutator, _JSON_FRAGMENTS)


def make_yaml(mutator):
    data = mutator.layout(mutator.choice(_YAML), _YAML_FRAGMENTS)
    return "dsh", "approve", data, _maybe_user_edit(mutator, _YAML_FRAGMENTS)


def make_member(mutator):
    address = mutator.choice((("mcpServers", "sayso"), ("statusLine",)))
    return address, _mutated_json(mutator, mutator.choice(_JSON))


def make_toml(mutator):
    data = mutator.layout(mutator.choice(_TOML), _TOML_FRAGMENTS)
    return data, _maybe_user_edit(mutator, _TOML_FRAGMENTS)


def _new_file_and_store(data):
    folder = Path.home() / "spliced"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "file").write_bytes(data)
    return folder / "file", folder / "store"


def _parse_yaml(data):
    return yaml.compose(data, Loader=yaml.SafeLoader)


def _parse_toml(data):
    return tomllib.loads(data.decode())


def _parses(parse, data):
    try:
        parse(data)
    except (ValueError, RecursionError, yaml.YAMLError):
        return False
    return True


def _round_trip(path, store, *, add, remove, parse, user_edit=None):
    """`add` and `remove` return changes. `parse` is a reader that is not ours."""

    def write(changes):
        for change in changes:
            files.apply(change, store)

    before = path.read_bytes()
    try:
        write(add())
    except SettingsError:
        assert path.read_bytes() == before
        return "refused"
    assert not any(change.changed for change in add()), "a second run changes the file again"
    if _parses(parse, before):
        assert _parses(parse, path.read_bytes())

    if user_edit is None:
        write(remove())
        assert files.read(path) == before
        return "round trips"
    user_edit.apply(path)
    try:
        write(remove())
    except SettingsError:
        return "refused after an edit"
    assert not any(change.changed for change in remove()), "something was left behind"
    return "removed after an edit"


def check_hooks(name, mode, data, user_edit):
    path, store = _new_file_and_store(data)
    site = Site(Path("/opt/sayso/hook"), Path("/opt/sayso/socket"), store, store)

    def add():
        return AGENTS[name].plan(path, Mode(mode), site).changes

    def remove():
        return AGENTS[name].plan(path, Mode.OFF, site).changes

    parse = _parse_yaml if name == "dsh" else json.loads
    return _round_trip(path, store, add=add, remove=remove, parse=parse, user_edit=user_edit)


def check_member(address, data):
    path, store = _new_file_and_store(data)
    name, keys = address[0], address[1:]

    def add():
        return [Member(path, store, name).put(keys, _OURS, is_ours=False)]

    def remove():
        return [Member(path, store, name).restore(keys)]

    return _round_trip(path, store, add=add, remove=remove, parse=json.loads)


def check_toml(data, user_edit):
    path, store = _new_file_and_store(data)

    def table():
        return Table(path, store, "mcp_servers", "sayso")

    def add():
        return [table().put(_OURS)]

    def remove():
        return [table().put(None)]

    with contextlib.suppress(SettingsError):
        if table().value is not None and user_edit is None:
            # The file has our table already, so it cannot come back the same.
            user_edit = _UserEdit(seed=0, fragments=_TOML_FRAGMENTS)
    return _round_trip(path, store, add=add, remove=remove, parse=_parse_toml, user_edit=user_edit)
