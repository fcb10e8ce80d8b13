"""An edit of a user's file comes out again byte for byte, or is refused with the file untouched."""

import contextlib
import functools
import json
import shutil
import tomllib
from pathlib import Path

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

_JSON = (
    b"{}",
    b'{"model": "x", "hooks": {}, "mcpServers": {}}\n',
    b'// Mine\n{\n  "hooks": { // these\n    "Stop": [ /* none */ ],\n  },\n'
    b'  "statusLine": {"a": 1}, // last\n}\n',
    b'{\n    "mcpServers": {\n        "mine": {"args": ["a"]}\n    },\n    "statusLine": null\n}',
)
_JSON_WORDS = (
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
_TOML_WORDS = (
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
_YAML_WORDS = (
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


def _json_file(chance, seed):
    with contextlib.suppress(ValueError, RecursionError):
        if chance.random() < 0.4:
            return json.dumps(chance.value(json.loads(seed)), indent=chance.choice((None, 2, "\t"))).encode()
    return chance.layout(seed, _JSON_WORDS)


def _later(chance, words):
    """For some inputs, the seed and the words for a user's edit while Sayso's part is in the file."""
    return (chance.random(), words) if chance.random() < 0.3 else None


def make_json(chance):
    agent = chance.choice([each for each in AGENTS.values() if isinstance(each, HookFileAgent)])
    data = _json_file(chance, chance.choice((CONTRACTS[agent.name].theirs, chance.choice(_JSON))))
    return agent.name, chance.choice(agent.modes).value, data, _later(chance, _JSON_WORDS)


def make_yaml(chance):
    return "dsh", "approve", chance.layout(chance.choice(_YAML), _YAML_WORDS), _later(chance, _YAML_WORDS)


def make_member(chance):
    return chance.choice((("mcpServers", "sayso"), ("statusLine",))), _json_file(chance, chance.choice(_JSON))


def make_toml(chance):
    return chance.layout(chance.choice(_TOML), _TOML_WORDS), _later(chance, _TOML_WORDS)


def _fresh(data):
    folder = Path.home() / "spliced"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "file").write_bytes(data)
    return folder / "file", folder / "store"


def _parses(parse, data):
    try:
        parse(data)
    except (ValueError, RecursionError, yaml.YAMLError):
        return False
    return True


def _round_trip(path, store, put, take_out, later=None, parse=json.loads):
    """`put` and `take_out` give changes. `parse` is a reader that is not ours."""

    def write(changes):
        for change in changes:
            files.apply(change, store)

    before = path.read_bytes()
    try:
        write(put())
    except SettingsError:
        assert path.read_bytes() == before
        return "refused"
    assert not any(change.changed for change in put()), "a second run changes the file again"
    assert _parses(parse, path.read_bytes()) or not _parses(parse, before)
    if later is None:
        write(take_out())
        assert files.read(path) == before
        return "round trips"
    path.write_bytes(Mutator(later[0]).layout(path.read_bytes(), later[1]))
    try:
        write(take_out())
    except SettingsError:
        return "refused after an edit"
    assert not any(change.changed for change in take_out()), "something was left behind"
    return "removed after an edit"


def check_hooks(name, mode, data, later):
    agent, (path, store) = AGENTS[name], _fresh(data)
    site = Site(Path("/opt/sayso/hook"), Path("/opt/sayso/socket"), store, store)

    def plan(mode):
        return agent.plan(path, mode, site).changes

    put, take_out = (functools.partial(plan, each) for each in (Mode(mode), Mode.OFF))
    return _round_trip(
        path,
        store,
        put,
        take_out,
        later,
        functools.partial(yaml.compose, Loader=yaml.SafeLoader) if name == "dsh" else json.loads,
    )


def check_member(address, data):
    (path, store), name, keys = _fresh(data), address[0], address[1:]

    def put():
        return [Member(path, store, name).put(keys, _OURS, is_ours=False)]

    return _round_trip(path, store, put, lambda: [Member(path, store, name).give_back(keys)])


def check_toml(data, later):
    path, store = _fresh(data)

    def put(value=_OURS):
        return [Table(path, store, "mcp_servers", "sayso").put(value)]

    with contextlib.suppress(SettingsError):
        if Table(path, store, "mcp_servers", "sayso").value is not None:
            later = later or (0, _TOML_WORDS)  # it has our table already, so it cannot come back the same
    return _round_trip(path, store, put, lambda: put(None), later, lambda data: tomllib.loads(data.decode()))
