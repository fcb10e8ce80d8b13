import tomllib

import pytest

from sayso.fileedit import files
from sayso.fileedit.files import SettingsError
from sayso.fileedit.toml_table import Table

ENTRY = {"command": '/a "b"/café\\', "args": ["mcp"], "env": {"A": "1", "b.c": "2"}}


def put(settings, value):
    files.apply(Table(settings.path, settings.store, "servers", "ours").put(value), settings.store)


@pytest.mark.parametrize(
    "original",
    [
        None,
        "",
        "\n",
        "a = 1",
        "a = 1 # why\n\n\n",
        "\ufeffa = 1\r\n[b]\r\nc = nan",
        "[servers]\n",
        'a = """\n[servers.ours]\nb\n[c]\n"""\n',
        '[servers.ours2]\nargs = [\n  ["x"]\n]\n# the end',
    ],
)
def test_the_same_bytes_come_back(settings, original):
    if original is not None:
        settings.write(original)
    for value in {"command": "old"}, ENTRY:
        put(settings, value)
        assert tomllib.loads(settings.text.removeprefix("\ufeff"))["servers"]["ours"] == value
    put(settings, None)
    assert (settings.text, settings.receipts) == (original, [])


def test_what_came_later_stays_and_our_sub_tables_go(settings):
    settings.write("a = 1")
    put(settings, ENTRY)
    settings.write(f'{settings.text}\n[servers."ours".tools.x]\nok = true\n\n# mine\n[b]\nc = 1\n')
    put(settings, None)
    assert settings.text == "a = 1\n\n# mine\n[b]\nc = 1\n"


def test_our_table_ends_at_a_header_of_any_name(settings):
    put(settings, ENTRY)
    settings.write(f'{settings.text}[projects."/a,[b]"]\nc = 1\n')
    put(settings, None)
    assert settings.text == '[projects."/a,[b]"]\nc = 1\n'


@pytest.mark.parametrize(
    ("content", "value", "cause"),
    [
        ("a = \n", ENTRY, "line 1"),
        ("servers = 1", ENTRY, "servers must be a table"),
        ("servers = {}", ENTRY, r"not written as \[servers.NAME\]"),
        ("servers.ours.command = 'x'", None, "left alone"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(settings, content, value, cause):
    settings.write(content)
    with pytest.raises(SettingsError, match=cause):
        put(settings, value)
    assert settings.text == content
