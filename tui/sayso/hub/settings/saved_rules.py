"""What both rules files hold, and which of their rules count."""

import copy
from collections.abc import Callable

from sayso.policy.rules import Rule, RuleIndex
from sayso.storage import rule_sessions, rules_file
from sayso.storage.rule_sessions import RuleSession
from sayso.storage.watched import Watched


class SavedRules:
    """A fault in either file means that no rule allows anything, while the deny rules last read stand."""

    def __init__(self, ended_on_board: Callable[[], frozenset[Rule]]) -> None:
        self.rules: list[Rule] = []  # without those that have ended
        self.in_force = RuleIndex([])
        self.for_sessions: tuple[Rule, ...] = ()
        self.ended: frozenset[Rule] = frozenset()  # with their sessions, but still in a file
        self.error = ""
        self.sessions = Watched(rule_sessions.file(), rule_sessions.load, dict[str, RuleSession]())
        self._files = [Watched(path, rules_file.load, list[Rule]()) for path in rules_file.files()]
        self._ended_on_board = ended_on_board

    def refresh(self) -> bool:
        # What says that a rule has ended is read before the rule, because it is removed after it.
        ended_on_board = self._ended_on_board()
        self.sessions = copy.copy(self.sessions)
        have_sessions_changed = self.sessions.refresh()
        self._files = [copy.copy(file) for file in self._files]
        changed_files = [file for file in self._files if file.refresh()]

        rules, grants = self._files
        if changed_files:
            self.for_sessions = tuple(rule for rule in rules.value + grants.value if rule.session)
            self.error = rules.error or grants.error or _shared_id(rules.value, grants.value)
        ended = ended_on_board.intersection(self.for_sessions)
        ended |= rule_sessions.ended(self.for_sessions, self.sessions.value)
        if not changed_files and ended == self.ended:
            return have_sessions_changed

        self.ended = ended
        self.rules = [rule for rule in rules.value + grants.value if not (rule.session and rule in ended)]
        self.in_force = RuleIndex(rule for rule in self.rules if rule.effect == "deny" or not self.error)
        return True


def _shared_id(rules: list[Rule], grants: list[Rule]) -> str:
    try:
        rules_file.check_ids(rules, grants)
    except rules_file.RulesError as error:
        return str(error)
    return ""
