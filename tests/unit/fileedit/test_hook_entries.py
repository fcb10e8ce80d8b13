import json

import pytest

from sayso.fileedit import document, hook_entries
from sayso.fileedit.files import SettingsError
from sayso.fileedit.hook_entries import Placed
from tests.unit.fileedit.settings_file import OURS, STALE, THEIRS, group, on

ENTRY = '{"hooks": [{"command": "sayso"}]}'


@pytest.mark.parametrize("indent", ["\t", 2, 4])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_entries_go_last_in_the_layout_of_the_file(settings, indent, newline, bom):
    def text(hooks):
        return bom + json.dumps({"hooks": hooks, "z": 1}, indent=indent).replace("\n", newline)

    settings.write(text({"Stop": [group(THEIRS)], "Idle": []}))
    settings.enable(on("Start", "Stop", "Idle"))
    assert settings.text == text({"Stop": [group(THEIRS), group(OURS)], **on("Idle", "Start")})


def test_a_new_file_is_private_and_indented(settings):
    settings.enable(on("Stop"))
    assert settings.text == json.dumps({"hooks": on("Stop")}, indent=2) + "\n"
    assert settings.path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"a": 1e+5}', f'{{"a": 1e+5, "hooks": {{"Stop": [{ENTRY}]}}}}'),
        ('{"a":"\\u00e9"}', '{"a":"\\u00e9","hooks":{"Stop":[{"hooks":[{"command":"sayso"}]}]}}'),
        ('{"hooks": {"Stop": [{},]},}', f'{{"hooks": {{"Stop": [{{}}, {ENTRY},]}},}}'),
        ('{"hooks": {"Stop": [{} /* x */]}}', f'{{"hooks": {{"Stop": [{{}}, /* x */ {ENTRY}]}}}}'),
    ],
)
def test_one_line_stays_one_line(settings, before, after):
    settings.write(before)
    settings.enable(on("Stop"))
    assert settings.text == after


def test_a_comment_stays_beside_its_setting(settings):
    settings.write('{\n  "a": 1 // why\n}\n')
    settings.enable(on("Stop"))
    expected = json.dumps({"a": 1, "hooks": on("Stop")}, indent=2).replace("1,", "1, // why")
    assert settings.text == expected + "\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[@, 1]", "[1]"),
        ("[1, @, 2]", "[1, 2]"),
        ("[1, /* a */ @ /* b */, /* c */ 2]", "[1, /* a */ /* b */ /* c */ 2]"),
        ("[\n  1, // a\n  @, // b\n  2\n]", "[\n  1, // a\n  // b\n  2\n]"),
        ("[1, // a\n  @]", "[1 // a\n  ]"),
        ("[ // a\n  @,  \n  1]", "[ // a\n  1]"),
        ("[ // a\n  @\n]", "[ // a\n]"),
    ],
)
def test_removal_spares_neighbours_and_their_comments(settings, before, after):
    settings.write('{"hooks": {"Stop": @}}'.replace("@", before.replace("@", ENTRY)))
    settings.disable()
    assert settings.text == '{"hooks": {"Stop": @}}'.replace("@", after)


def test_an_entry_that_is_right_is_not_rewritten(settings):
    settings.write('{"hooks":{"Stop":[{ "hooks":[ {"command":"\\u0073ayso"} ], "matcher":"*" }, {}]}}')
    assert not settings.plan({"Stop": [group(OURS, matcher="*")]}).changed


THEIR_GROUP = group(THEIRS)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param([group(STALE), THEIR_GROUP], [group(OURS), THEIR_GROUP], id="outdated handler"),
        pytest.param(
            [group(OURS, matcher="x"), THEIR_GROUP], [group(OURS), THEIR_GROUP], id="outdated matcher"
        ),
        pytest.param(
            [group(OURS), THEIR_GROUP, group(OURS)], [group(OURS), THEIR_GROUP], id="duplicate group"
        ),
        pytest.param([group(OURS, OURS), THEIR_GROUP], [group(OURS), THEIR_GROUP], id="duplicate handler"),
        pytest.param(
            [group(STALE), THEIR_GROUP, group(OURS)], [THEIR_GROUP, group(OURS)], id="the right one wins"
        ),
        pytest.param([group(THEIRS, OURS)], [group(THEIRS, OURS)], id="shared and right"),
        pytest.param([group(STALE, THEIRS)], [group(OURS, THEIRS)], id="shared and outdated"),
        pytest.param(
            [group(OURS, THEIRS, matcher="x")],
            [group(THEIRS, matcher="x"), group(OURS)],
            id="shared under another matcher",
        ),
        pytest.param(
            [None, {"hooks": 1}, group(), group("x")],
            [None, {"hooks": 1}, group(), group("x"), group(OURS)],
            id="odd groups",
        ),
    ],
)
def test_our_groups_are_updated_in_place_where_possible(settings, before, after):
    settings.write(json.dumps({"hooks": {"Stop": before}}, indent=2))
    settings.enable(on("Stop"))
    assert settings.text == json.dumps({"hooks": {"Stop": after}}, indent=2)


def test_a_group_gains_a_handler(settings):
    settings.write_hooks(Stop=[group(OURS), THEIR_GROUP])
    settings.enable({"Stop": [group(OURS, STALE)]})
    assert settings.hooks == {"Stop": [group(OURS, STALE), THEIR_GROUP]}


def test_true_is_not_one(settings):
    settings.write_hooks(Stop=[group({**OURS, "async": 1})])
    assert b'"async": true' in settings.plan({"Stop": [group({**OURS, "async": True})]}).after


def test_events_that_are_no_longer_wanted_are_cleared(settings):
    settings.write_hooks(A=[group(OURS)], B=[group(THEIRS, OURS)], C=[], D=[group(OURS)])
    settings.enable({**on("D"), "E": []})
    assert settings.hooks == {"B": [THEIR_GROUP], "C": [], "D": [group(OURS)]}


def test_a_command_with_a_path_that_is_not_utf8(settings):
    wanted = {"Stop": [group({"command": "sayso /café/\udcff"})]}
    settings.enable(wanted)
    assert '"sayso /café/\\udcff"' in settings.text
    assert not settings.plan(wanted).changed


def test_planning_writes_nothing(settings, home):
    assert settings.plan(on("Stop")).changed
    assert [entry.name for entry in home.iterdir()] == ["tmp"]


def test_handlers_lists_everyones_with_their_positions(settings):
    settings.write_hooks(A=[None, group("x", THEIRS, matcher="Bash")], B=[group(OURS, matcher=3)])
    assert hook_entries.handlers(settings.path, settings.path.read_bytes()) == [
        Placed("A", 1, 1, "Bash", THEIRS),
        Placed("B", 0, 0, None, OURS),
    ]
    assert hook_entries.handlers(settings.path, None) == []


@pytest.mark.parametrize("data", [b"{} // x", b"/**/", b'{"a": [1,]}', b'{"a": 1,}'])
def test_has_comments(data):
    assert hook_entries.has_comments(data)


@pytest.mark.parametrize("data", [None, b"", b"\xef\xbb\xbf{}", b'{"a": "http://x/*,}"}', b"{"])
def test_has_no_comments(data):
    assert not hook_entries.has_comments(data)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\r\n  "a": 1\r\n  "b": 2}', "line 3, column 3: expected ',' or '}'"),
        ('{"a": ', "line 1, column 7: expected a value, but the file ends"),
        ('{"a": yes}', "line 1, column 7: expected a value"),
        ('{"a": NaN}', "line 1, column 7: found NaN, which JSON does not allow"),
        ("```json\n{}\n```", "line 1, column 1: found a Markdown fence, which JSON does not allow"),
        ("{\n<<<<<<< HEAD", "line 2, column 1: found a merge conflict, which JSON does not allow"),
        ('{"a" 1}', "line 1, column 6: expected ':'"),
        ("{,}", "line 1, column 2: expected a key in double quotes"),
        ("{“a”: 1}", "line 1, column 2: expected a key in double quotes, found the character U+201C"),
        ("{}{}", "line 1, column 3: expected the end of the file"),
        ('{"a": "b\n}', "line 1, column 7: this string is never closed"),
        ('{"a": "C:\\dir"}', "line 1, column 10: invalid escape or control character in a string"),
        ("{} /* x", "line 1, column 4: this comment is never closed"),
        pytest.param("9" * 5000, "line 1, column 1: this number is too long", id="long"),
        pytest.param("[" * 5000, "line 1, column 101: nested more than 100 levels deep", id="deep"),
        (b'{\n"caf\xe9": 1}', "line 2, column 5: not valid UTF-8; save the file as UTF-8"),
        ("{}".encode("utf-16"), "is UTF-16; save it as UTF-8"),
        ("{}".encode("utf-16-be"), "is UTF-16; save it as UTF-8"),
        ("{}".encode("utf-32"), "is UTF-32; save it as UTF-8"),
        ("[]", "line 1, column 1: the top level must be an object"),
        ('{"hooks": null}', 'line 1, column 11: "hooks" must be an object'),
        ('{"hooks": {"A": {}}}', 'line 1, column 17: "A" in "hooks" must be a list'),
        ('{"hooks": {}, "hooks": {}}', 'line 1, column 15: "hooks" appears twice'),
        ('{"hooks": {"A": [], "\\u0041": []}}', 'line 1, column 21: "A" appears twice'),
        ('{"hooks": {"A": [{"hooks": [], "hooks": []}]}}', 'line 1, column 32: "hooks" appears twice'),
    ],
)
def test_unusable_content_is_refused_with_its_cause(settings, content, cause):
    settings.write(content)
    with pytest.raises(SettingsError) as refusal:
        settings.plan(on("Stop"))
    assert str(refusal.value) == f"{settings.path}: {cause}"


def test_a_read_only_file_is_refused_only_if_it_would_change(settings):
    settings.enable(on("Stop"))
    settings.path.chmod(0o444)
    assert not settings.plan(on("Stop")).changed
    with pytest.raises(SettingsError, match="json: is read-only"):
        settings.disable()


def test_a_read_only_folder_is_refused(settings):
    settings.path.parent.mkdir(mode=0o555)
    assert not settings.plan({}).changed
    with pytest.raises(SettingsError, match="agent is read-only"):
        settings.enable(on("Stop"))


def test_entries_that_could_not_be_found_again_are_refused(settings):
    with pytest.raises(SettingsError, match="left alone"):
        settings.plan({"Stop": [group(THEIRS)]})


@pytest.mark.parametrize(
    ("old", "new"), [('"a": 1', '"a": 2'), ("lint", "lost"), ("/* x */", ""), ('"a"', "a")]
)
def test_a_faulty_splice_is_caught(settings, monkeypatch, old, new):
    settings.write('{"a": 1, /* x */ "hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}}')
    append = document.JsoncDocument.append

    def faulty(self, *args):
        append(self, *args)
        self.tree = document.JsoncDocument(self.text.replace(old, new)).tree

    monkeypatch.setattr(document.JsoncDocument, "append", faulty)
    with pytest.raises(SettingsError, match="left alone"):
        settings.plan(on("Stop"))
