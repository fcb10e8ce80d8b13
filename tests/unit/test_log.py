"""The record of how requests ended."""

from sayso.core.request import Actor, Decision, Ending, Outcome
from sayso.storage import paths, request_log
from tests.support.story import Story


def record(command="make", with_command=False, decision=None, at=5.0):
    request = Story().asks(command)
    ending = Ending(request, Outcome.ALLOWED, Actor.RULE, decision=decision, rules=("a1", "b2"))
    request_log.extend([request_log.to_record(ending, at, request.opened + 2.5, with_command=with_command)])


def test_an_entry_says_who_and_how_long_but_not_what():
    record("echo hunter2")
    (entry,) = request_log.read()
    assert (entry.tool, entry.outcome, entry.decided_by, entry.waited) == (
        "Bash",
        "allowed",
        "rule a1 b2",
        2.5,
    )
    assert b"hunter2" not in paths.log().read_bytes()
    assert paths.log().stat().st_mode & 0o777 == 0o600


def test_with_the_opt_in_it_keeps_the_command_that_ran():
    record("make", with_command=True, decision=Decision(True, command="make test"))
    assert [entry.command for entry in request_log.read()] == ["make test"]


def test_it_is_bounded_and_keeps_the_newest(monkeypatch):
    monkeypatch.setattr(request_log, "LIMIT", 20_000)
    for at in range(50):
        record("x" * 100_000, with_command=True, at=at)
    assert paths.log().stat().st_size <= 20_000
    times = [entry.at for entry in request_log.read()]
    assert times == list(range(50))[-len(times) :]


def test_a_damaged_line_costs_only_itself():
    record(at=1)
    with paths.log().open("ab") as file:
        file.write(b'{"v":1,"at":"soon"}\n\xff\n{"v":1,"at":2,"age')
    record(at=3)
    assert [entry.at for entry in request_log.read()] == [1, 3]
