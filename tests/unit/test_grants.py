"""An agent's own "always" is offered only if all of it can be described."""

import pytest

from sayso.agents.kit import grants

RULES = {
    "type": "addRules",
    "behavior": "allow",
    "destination": "localSettings",
    "rules": [{"toolName": "Bash", "ruleContent": "npm test *"}, {"toolName": "WebSearch"}],
}


def test_every_part_is_described_and_sent_back_as_it_came():
    suggestions = [
        RULES,
        {"type": "addDirectories", "directories": ["/srv"], "destination": "userSettings"},
        {"type": "setMode", "mode": "acceptEdits", "destination": "session"},
    ]
    grant = grants.read(suggestions)
    assert grant.effects == (
        "Allow Bash(npm test *), every use of WebSearch in this project, saved in its local settings.",
        "Give access to /srv everywhere, saved in your settings.",
        "Switch the whole mode to acceptEdits for this session: file edits then go ahead unasked.",
    )
    assert grant.data == suggestions


@pytest.mark.parametrize(
    "unknown", [{"type": "removeRules"}, {"destination": "cloud"}, {"behavior": "deny"}, {"rules": []}]
)
def test_one_unknown_part_withholds_the_whole_grant(unknown):
    assert grants.read([RULES, RULES | unknown]) is None


def test_no_suggestion_is_no_grant():
    assert grants.read([]) is None
