"""The rules in force, kept in step with their file."""

import time
from collections.abc import Callable
from functools import partial

import anyio

from sayso.policy import rules
from sayso.policy.rules import Query, Rule
from sayso.protocol.results import RuleList, RuleView
from sayso.protocol.wire import UserError
from sayso.storage import paths, rules_file
from sayso.storage.followed import Followed
from sayso.storage.watched import Watched
from sayso.system.changes import Changes, Published

_MAX_CHANGES_SHOWN = 3
_MAX_CHANGE_LENGTH = 120


class Rulebook:
    """Says so when the file is broken, or was changed by anything but this hub."""

    def __init__(self, changes: Changes, notify: Callable[[str], None]) -> None:
        self.version = Published(changes, 0)
        self._notify = notify
        self._followed = Followed(Watched(paths.rules_file(), rules_file.load, list[Rule]()))
        self._writes_under_way = 0

    @property
    def _file(self) -> Watched[list[Rule]]:
        return self._followed.file

    async def reload(self) -> None:
        before = await self._followed.refresh()
        if before is None:
            return
        is_first_read = self.version.value == 0
        self.version.value += 1
        after = self._file
        if after.error:
            self._notify(f"No rule allows anything until this is fixed. {after.error}")
        elif is_first_read or self._writes_under_way:
            return
        elif before.error or set(after.value) != set(before.value):
            self._notify(_describe_changes(before.value, after.value))

    def decide(self, query: Query) -> tuple[Rule, ...]:
        in_force = self._file.value
        if self._file.error:
            # A broken file allows nothing, while the denials last read from it stand.
            in_force = [rule for rule in in_force if rule.effect == "deny"]
        return rules.decide(in_force, query, time.time())

    def listing(self) -> RuleList:
        views = tuple(
            RuleView(rule.id, rule.effect, rule.describe(), rules_file.scope(rule), rule.expires)
            for rule in self._file.value
            if rule.expires is None or rule.expires > time.time()
        )
        return RuleList(views, paths.tilde(self._file.path), self._file.error)

    async def add(self, rule: Rule) -> None:
        await self._write(partial(rules_file.add, self._file.path, rule, time.time()))

    async def remove(self, rule_id: str) -> None:
        await self._write(partial(rules_file.remove, self._file.path, rule_id))

    async def _write(self, write: Callable[[], Rule]) -> None:
        self._writes_under_way += 1
        try:
            await anyio.to_thread.run_sync(write)
            await self.reload()
        except rules_file.RulesError as error:
            raise UserError(str(error)) from None
        finally:
            self._writes_under_way -= 1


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
