"""The user's own key bindings, against the defaults and against each other."""

import pytest

from sayso.config import config_file
from sayso.config.keymap import BINDINGS, NO_KEY, Binding, Keymap
from tests.support.config_text import put, start


def bind(text):
    put(f"[keys]\n{text}")
    return Keymap(config_file.load().keys)


def add_later_default(monkeypatch, keys, scope, **more):
    monkeypatch.setitem(
        BINDINGS, "changes", Binding("changes", keys, "changes", "Show changes", scope, **more)
    )


def test_two_keys_can_be_swapped():
    bind('allow = "n"\ndeny = ["y", "F2"]')
    assert config_file.load().keys == {"allow": ("n",), "deny": ("y", "f2")}


@pytest.mark.parametrize("scope", ["board", "all"])
def test_a_binding_beats_a_default_of_a_later_release(monkeypatch, scope):
    add_later_default(monkeypatch, ("d",), scope)
    keymap = bind('usage = "d"')
    assert keymap.action("board", "d") == "usage"
    assert (keymap.keys("changes"), keymap.shown("changes")) == ((), NO_KEY)


@pytest.mark.parametrize(("action", "later_allows"), [("allow", False), ("deny", True)])
def test_it_does_so_on_a_card_too(monkeypatch, action, later_allows):
    add_later_default(monkeypatch, ("d", "f4"), "card", allows=later_allows)
    keymap = bind(f'{action} = "d"')
    assert keymap.action("card", "d") == action
    assert keymap.action("card", "f4") == "changes"
    assert keymap.shown("changes", every=True) == "f4"


def test_a_default_on_another_screen_keeps_its_key():
    keymap = bind('usage = "x"')
    assert [keymap.action(scope, "x") for scope in ("board", "card", "rules")] == ["usage", "stop", "revoke"]


@pytest.mark.parametrize("key", ["n", "r", "x", "e", "h", "j", "esc", "tab", "a"])
def test_allowing_never_takes_a_key_that_is_pressed_by_habit(key):
    put(f'[keys]\nallow = "{key}"')
    watched = start()
    assert "keys.allow: " in watched.error
    assert watched.value.keys == {}


def test_two_bindings_that_clash_are_both_dropped_and_no_other():
    put('[keys]\nusage = "d"\nlog = "d"\nmute = "Z"')
    watched = start()
    assert [problem.line for problem in watched.problems] == [2, 3]
    assert watched.value.keys == {"mute": ("Z",)}


def test_half_a_swap_never_leaves_allow_on_the_key_for_deny():
    put('[keys]\nallow = "n"\ndeny = "yy"')
    watched = start()
    assert len(watched.problems) == 2
    assert Keymap(watched.value.keys).action("card", "n") == "deny"


def test_a_last_good_binding_gives_way_to_one_in_the_file():
    put('[keys]\nallow = "w"')
    running = start()
    put('[keys]\nallow = "ww"\ndeny = "w"')
    running.refresh()
    assert [problem.key for problem in running.problems] == [("keys", "allow")]
    assert running.value.keys == {"deny": ("w",)}


def test_a_misspelt_action_does_not_undo_a_swap():
    put('[keys]\nallow = "n"\ndeny = "y"')
    running = start()
    put('[keys]\nallow = "n"\ndney = "y"')
    running.refresh()
    assert [problem.key for problem in running.problems] == [("keys", "dney")]
    assert running.value.keys == {"allow": ("n",), "deny": ("y",)}
