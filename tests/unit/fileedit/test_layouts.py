import json

import pytest

from sayso.fileedit import hook_entries
from sayso.fileedit.files import SettingsError
from sayso.fileedit.hook_entries import Placed
from tests.unit.fileedit.settings_file import (
    NAMED,
    OURS,
    STALE,
    SWITCHED,
    THEIRS,
    UNWRAPPED,
    VERSIONED,
    SettingsFile,
    group,
    on,
)

MIXED = {"Stop": [OURS], "Tool": [group(OURS, matcher="*")]}


@pytest.mark.parametrize(
    ("layout", "wanted", "content"),
    [
        (VERSIONED, {"stop": [OURS]}, {"version": 1, "hooks": {"stop": [OURS]}}),
        (SWITCHED, on("Stop"), {"hooks": {"enabled": True, "events": on("Stop")}}),
        (NAMED, MIXED, {"sayso": MIXED}),
        (UNWRAPPED, on("Stop"), on("Stop")),
    ],
)
def test_a_new_file_comes_and_goes(home, layout, wanted, content):
    settings = SettingsFile(home, layout)
    settings.enable(wanted)
    assert settings.text == json.dumps(content, indent=2) + "\n"
    settings.disable()
    assert settings.text is None


def test_bare_handlers_are_listed_and_updated_in_place(home):
    settings = SettingsFile(home, VERSIONED)
    theirs = {**THEIRS, "matcher": "Shell"}
    settings.write_hooks(stop=[STALE, theirs, OURS | {"timeout": 1}])
    settings.enable({"stop": [OURS]})
    assert hook_entries.handlers(settings.path, settings.path.read_bytes(), VERSIONED) == [
        Placed("stop", 0, 0, None, OURS),
        Placed("stop", 1, 0, "Shell", theirs),
    ]


def test_a_switch_that_the_user_set_is_respected(home):
    settings = SettingsFile(home, SWITCHED)
    settings.write_hooks(enabled=False)
    settings.enable(on("Stop"))
    assert settings.hooks == {"enabled": False, "events": on("Stop")}


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ('"version": 1', '"version": 2', '{"version": 2}'),
        ('"version": 1', '"version": /* x */ 1', '{"version": /* x */ 1}'),
        ('"stop"', '"a": [{}], "stop"', '{"version": 1, "hooks": {"a": [{}]}}'),
    ],
    ids=["changed", "commented", "a hook of theirs needs it"],
)
def test_a_default_stays_once_the_user_has_made_it_theirs(home, old, new, left):
    settings = SettingsFile(home, VERSIONED)
    settings.write("{}")
    settings.enable({"stop": [OURS]})
    settings.write(json.dumps(json.loads(settings.text)).replace(old, new))
    settings.disable()
    assert settings.text == left


def test_settings_beside_the_events_are_kept(settings):
    settings.write_hooks(enabled=True, disabled=["lint"], timeoutMs=5)
    settings.enable(on("Stop"))
    assert settings.hooks == {"enabled": True, "disabled": ["lint"], "timeoutMs": 5, **on("Stop")}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"hooks": []}', '"hooks" must be an object'),
        ('{"hooks": {"events": 1}}', '"events" must be an object'),
        ('{"hooks": {"events": {"Stop": "lint"}}}', '"Stop" in "events" must be a list'),
        ('{"hooks": {"enabled": true, "enabled": false}}', '"enabled" appears twice'),
    ],
)
def test_a_wrong_shape_is_refused(home, content, cause):
    settings = SettingsFile(home, SWITCHED)
    settings.write(content)
    with pytest.raises(SettingsError, match=cause):
        settings.plan(on("Stop"))
