"""The rules in force, kept in step with their files."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import anyio

from sayso.hub.settings.saved_rules import SavedRules
from sayso.policy import rules
from sayso.policy.rules import Query, Rule, RuleIndex
from sayso.protocol.results import RuleList, RuleView
from sayso.protocol.wire import UserError
from sayso.storage import paths, rules_file
from sayso.storage.followed import Followed
from sayso.storage.rule_use import NEVER, Use
from sayso.system.changes import Changes, Published

_MAX_CHANGES_SHOWN = 3
_MAX_CHANGE_LENGTH = 120


class Rulebook:
    """Says so when a file is broken, or was changed by anything but this hub."""

    def __init__(self, changes: Changes, notify: Callable[[str], None]) -> None:
        self.version = Published(changes, 0)
        self._notify = notify
        self._followed = Followed(SavedRules(lambda: self._ended_on_board))
        self._ended_on_board = frozenset[Rule]()
        self._writes_under_way = 0

    @property
    def in_force(self) -> RuleIndex:
        """The rules that count now."""
        return self.saved.in_force

    @property
    def saved(self) -> SavedRules:
        return self._followed.file

    @property
    def ended(self) -> frozenset[Rule]:
        """The rules that have ended with their sessions, and are still in a file."""
        return self.saved.ended | self._ended_on_board

    def end(self, over: Iterable[Rule]) -> None:
        """They stop applying at the next reload, which comes before any decision."""
        self._ended_on_board = self._ended_on_board.union(over)

    async def reload(self) -> None:
        before = await self._followed.refresh()
        if before is None or before.rules is self.saved.rules:
            return
        ended = self._ended_on_board
        self._ended_on_board = ended.intersection(self.saved.for_sessions)
        is_first_read = self.version.value == 0
        self.version.value += 1
        after = self.saved
        if after.error:
            self._notify(f"No rule allows anything until this is fixed. {after.error}")
        elif is_first_read or self._writes_under_way:
            return
        else:
            # To end with its session is no change from outside.
            was = [rule for rule in before.rules if rule not in after.ended and rule not in ended]
            if before.error or set(after.rules) != set(was):
                self._notify(_describe_changes(was, after.rules))

    def decide(self, query: Query) -> tuple[Rule, ...]:
        return rules.decide(self.in_force, query, time.time())

    def listing(self, uses: Mapping[str, Use]) -> RuleList:
        now = time.time()
        views = tuple(
            _view(rule, uses.get(rule.id, NEVER))
            for rule in self.saved.rules
            if rule.expires is None or rule.expires > now
        )
        rules_path, grants_path = map(paths.tilde, rules_file.files())
        return RuleList(views, rules_path, self.saved.error, grants_path)

    async def add(self, new: Sequence[Rule]) -> None:
        """Save the rules together. They are in force when it returns. Raises UserError."""
        await self._write(partial(rules_file.add_all, new, time.time()))

    async def remove(self, rule_id: str) -> None:
        await self._write(partial(rules_file.revoke, rule_id))

    async def _write(self, write: Callable[[], object]) -> None:
        await self.reload()  # so that a hand edit just before still gets its notice
        self._writes_under_way += 1
        try:
            await anyio.to_thread.run_sync(write)
            await self.reload()
        except rules_file.RulesError as error:
            raise UserError(str(error)) from None
        finally:
            self._writes_under_way -= 1


def _view(rule: Rule, use: Use) -> RuleView:
    return RuleView(
        id=rule.id,
        effect=rule.effect,
        description=rule.describe(),
        scope=rules_file.scope(rule),
        expires=rule.expires,
        project=paths.tilde(rule.project) if rule.project else "",
        session=rule.session or "",
        is_grant=rule.sandbox is not None,
        uses=use.count,
        last_used=use.last,
    )


def _describe_changes(before: list[Rule], after: list[Rule]) -> str:
    added = set(after) - set(before)
    removed = set(before) - set(after)
    changes = [f"Added: {rule.describe()}" for rule in after if rule in added]
    changes += [f"Removed: {rule.describe()}" for rule in before if rule in removed]
    lines = ["The rules file was changed from outside."]
    lines += [change[:_MAX_CHANGE_LENGTH] for change in changes[:_MAX_CHANGES_SHOWN]]
    if len(changes) > _MAX_CHANGES_SHOWN:
        lines.append(f"and {len(changes) - _MAX_CHANGES_SHOWN} more")
    return "\n".join(lines)
