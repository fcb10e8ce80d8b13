"""`sayso rules suggest`, on transcripts of Claude Code's and Codex's."""

import json
import shutil

import pytest

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.protocol.wire import UserError
from tests.support.asking import ask
from tests.support.past_work import claude_ran, codex_ran


def suggested(sayso):
    return [(each["pattern"], each["cards_saved"]) for each in sayso.json("rules", "suggest")["suggestions"]]


def test_the_rules_that_save_most_come_first_and_one_that_is_taken_answers(fake, sayso):
    agent = fake()
    claude_ran(agent.cwd, "npm test | tail -5", "CI=1 npm test -- cart", "npm test 2>&1 | grep FAIL")
    claude_ran(agent.cwd, "npm test", "make once", "rm -rf src", "rm -rf src")
    assert suggested(sayso) == [("npm test", 4), ("read", 2)]
    assert "saved 4 of 7 cards" in sayso.run("rules", "suggest").stdout

    sayso.run("rules", "suggest", "--take", sayso.json("rules", "suggest")["suggestions"][0]["id"])
    assert suggested(sayso) == [("read", 2)]
    sayso.serve()
    assert ask(agent, "npm test").decision() == {"behavior": "allow"}


def test_what_was_refused_or_never_asked_suggests_nothing(sayso, home):
    shop = home / "shop"
    claude_ran(shop, *["make refused"] * 2, refused=True)
    claude_ran(shop, *["make unasked"] * 2, mode="bypassPermissions")
    claude_ran(shop, *["make own", "git status && ls"] * 2)
    AGENTS["claude"].settings_file().write_text(json.dumps({"permissions": {"allow": ["Bash(make own)"]}}))
    claude_ran(home / "gone", *["make gone"] * 2)
    (home / "gone").rmdir()
    codex_ran(shop, *["make sandboxed"] * 2, permissions="use_default")
    codex_ran(shop, *["make declined"] * 2, refused=True)
    assert suggested(sayso) == []
    assert "Nothing to suggest" in sayso.run("rules", "suggest").stdout


def test_a_suggestion_from_codex_says_that_it_leaves_the_sandbox(sayso, home):
    codex_ran(home / "shop", "go test ./...", "go test ./cart -run Total")
    (suggestion,) = sayso.json("rules", "suggest")["suggestions"]
    assert suggestion["description"] == 'allow "go test" with ordinary arguments, also outside the sandbox'
    assert suggestion["scope"] == "in ~/shop"


def test_a_copied_transcript_counts_once_and_damaged_lines_cost_nothing_else(sayso, home):
    transcript = claude_ran(home / "shop", "make", "make")
    odd = [
        {"cwd": "/\0", "message": {"content": [{"name": "Bash", "input": {"command": "make"}}]}},
        {"cwd": 3, "message": {"content": [{"name": "Bash", "input": []}, "Bash"]}},
    ]
    lines = [*(json.dumps(record).encode() for record in odd), b'{"Bash" \xff', b'["Bash"]', b""]
    transcript.write_bytes(transcript.read_bytes() + b"\n".join(lines))
    shutil.copy(transcript, transcript.with_name("fork.jsonl"))
    assert suggested(sayso) == [("make", 2)]


def test_suggesting_stores_nothing(sayso, home):
    claude_ran(home / "shop", "make secret-target", "make secret-target")
    sayso.serve()
    assert len(blocking.call("suggest_rules")["items"]) == 1
    assert len(suggested(sayso)) == 1
    sayso.stop()
    holding = [path for path in home.rglob("*") if path.is_file() and b"secret-target" in path.read_bytes()]
    assert [path.parent.name for path in holding] == ["past"]


def test_an_id_that_was_not_suggested_is_refused(sayso):
    assert "no suggestion has the id" in sayso.run("rules", "suggest", "--take", "abc", ok=False).stderr
    sayso.serve()
    with pytest.raises(UserError, match="no suggestion has the id"):
        blocking.call("take_suggestion", id="abc")
