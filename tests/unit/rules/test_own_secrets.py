"""An agent that reads phone.toml can approve itself, so no rule lets it read that unasked."""

import pytest

from sayso.core.actions import Other
from sayso.core.events import Call, SessionKey
from sayso.core.request import Ask, Prompt
from sayso.hub.requests.risk_assessment import assess, assess_shell_line
from sayso.policy import rules
from sayso.storage import paths
from tests.support.config_text import put


@pytest.fixture(params=["phone.toml", "push.toml"])
def name(request):
    return request.param


def labels(line, shop):
    risks, _ = assess_shell_line(line, str(shop.root), str(shop.root))
    return [risk.label for risk in risks]


@pytest.mark.parametrize(
    "line",
    [
        "cat ~/.config/sayso/NAME",
        'cat "$XDG_CONFIG_HOME/sayso/NAME"',
        "cd ~/.config/sayso && head NAME",
        "cat < ~/.config/sayso/NAME",
        "cat ~/.config/sayso/*",
        "cat ~/.config/*/p*.toml",
        "grep -r url ~/.config/sayso/",
        "cp -r ~/.config/sayso .",
        "cat link",
    ],
)
def test_reading_it_has_a_label_and_no_set_prefix_or_grant_covers_it(shop, name, line):
    put("", name)
    shop.link("link", paths.config_dir() / name)
    line = line.replace("NAME", name)
    assert "secrets" in labels(line, shop)
    shop.add_set("read")
    for program in ("cat", "head", "grep", "cp"):
        shop.add("prefix", program)
    assert shop.grant(line) == []
    assert shop.answer(line) == "card"


def test_so_has_a_file_tool(shop, name):
    put("", name)
    shop.add("tool", "Read")
    action = Other({}, reads=(str(paths.config_dir() / name),))
    ask = Ask(Call(tool="Read"), action, {}, Prompt.RACING, cwd=str(shop.root))
    risks, query = assess(SessionKey("claude", "1"), ask, str(shop.root))
    assert [risk.label for risk in risks] == ["secrets"]
    assert not rules.decide(shop.rules, query, now=0)


@pytest.mark.parametrize("line", ["cat a/b/c/NAME", "cat a/b/c/*", "grep -r url .", "rg url a"])
def test_it_is_known_inside_a_repository_of_dotfiles(shop, name, line):
    line = line.replace("NAME", name)
    shop.write(f"a/b/c/{name}")
    shop.add_set("read")
    assert shop.answer(line) == "allow"
    paths.config_dir().parent.mkdir(exist_ok=True)
    paths.config_dir().symlink_to(shop.root / "a/b/c")
    assert shop.answer(line) == "card"


@pytest.mark.parametrize("line", ["cat ~/.config/sayso/config.toml", "cat ~/*", "sayso phone list --json"])
def test_what_shows_no_secret_has_no_label(shop, line):
    put("", "phone.toml")
    assert labels(line, shop) == []
