"""Keeping the rules for sessions in step with those sessions, on the disk."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from sayso.core.board import Board
from sayso.core.events import Process
from sayso.policy.rules import Rule
from sayso.storage import rule_sessions, rules_file, state_lock
from sayso.storage.rule_sessions import RuleSession


@dataclass(frozen=True)
class Sighting:
    """What a board shows of the sessions that have rules."""

    rules: tuple[Rule, ...] = ()
    running: Mapping[str, frozenset[Process]] = field(default_factory=dict)  # by session
    ended: frozenset[Rule] = frozenset()

    @classmethod
    def of(cls, board: Board, rules: tuple[Rule, ...], ended: frozenset[Rule] = frozenset()) -> "Sighting":
        named = {rule.session for rule in rules}
        running = {
            str(key): frozenset(filter(None, [session.facts.process, *session.participants]))
            for key, session in board.sessions.items()
            if str(key) in named
        }
        return cls(rules, running, ended)


def record(sighting: Sighting) -> None:
    """Note each session's processes, and remove the rules of those that have ended. Raises OSError."""
    with state_lock.locked():
        before = rule_sessions.load(rule_sessions.file())
        sessions = before | _updates(sighting, before)
        if sessions != before:
            rule_sessions.save(sessions)
    # A file that is broken or read-only keeps its rules, and the note above keeps them from applying.
    with suppress(rules_file.RulesError):
        rules_file.discard(rule_sessions.ended([*sighting.rules, *sighting.ended], sessions))
        _forget_removed_rules()


def _updates(sighting: Sighting, known: Mapping[str, RuleSession]) -> dict[str, RuleSession]:
    updates = {}
    for rule in sighting.rules:
        if rule.session and rule.session in sighting.running:
            updates[rule.id] = _follow(known.get(rule.id), rule.session, sighting.running[rule.session])
    for rule in sighting.ended:
        updates[rule.id] = RuleSession(rule.session or "", ended=True)
    return updates


def _follow(known: RuleSession | None, session: str, running: Collection[Process]) -> RuleSession:
    if known and known.session == session:
        # With none of its earlier processes left, it has been resumed.
        if known.ended or known.has_lost_its_processes():
            return RuleSession(session, ended=True)
        if not running:
            return known
    return rule_sessions.seen_with(session, running)


def _forget_removed_rules() -> None:
    with state_lock.locked():
        sessions = rule_sessions.load(rule_sessions.file())
        saved = {rule.id for path in rules_file.files() for rule in rules_file.load(path)}
        if not saved.issuperset(sessions):
            rule_sessions.save({rule_id: sessions[rule_id] for rule_id in sessions if rule_id in saved})
