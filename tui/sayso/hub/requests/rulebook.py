"""The rules in force, kept in step with their file."""

import time
from collections.abc import Callable
from functools import partial

import anyio

from sayso.policy import rules
from sayso.policy.rules import Rule
from sayso.protocol.results import RuleList, RuleView
from sayso.protocol.wire import UserError
from sayso.storage import paths, rules_file
from sayso.storage.watched import Watched


class Rulebook:
    def __init__(self) -> None:
        self.version = 0
        self._file = Watched(paths.rules_file(), rules_file.load, list[Rule]())
        self._writing = False

    def refresh(self) -> str:
        """Read the file again if it has changed. Returns what the user should be told."""
        before, was_broken = set(self._file.value), self._file.error
        if self._writing or not self._file.refresh():
            return ""
        self.version += 1
        if self._file.error:
            return f"No rule allows anything until this is mended. {self._file.error}"
        now = set(self._file.value)
        if self.version == 1 or (now == before and not was_broken):
            return ""
        changes = [f"Added: {rule.describe()}" for rule in self._file.value if rule not in before]
        changes += [f"Removed: {rule.describe()}" for rule in before - now]
        more = [f"and {len(changes) - 3} more"] * (len(changes) > 3)
        return "\n".join(
            ["The rules file was changed from outside.", *(line[:120] for line in changes[:3]), *more]
        )

    def decide(self, call: rules.Query) -> tuple[Rule, ...]:
        # A broken file allows nothing, while the denials last read from it stand.
        in_force = [rule for rule in self._file.value if rule.effect == "deny" or not self._file.error]
        return rules.decide(in_force, call, time.time())

    def listing(self) -> RuleList:
        live = (rule for rule in self._file.value if rule.expires is None or rule.expires > time.time())
        views = (
            RuleView(rule.id, rule.effect, rule.describe(), rules_file.scope(rule), rule.expires)
            for rule in live
        )
        return RuleList(tuple(views), paths.tilde(self._file.path), self._file.error)

    async def add(self, rule: Rule) -> None:
        await self._write(partial(rules_file.add, self._file.path, rule, time.time()))

    async def remove(self, rule_id: str) -> None:
        await self._write(partial(rules_file.remove, self._file.path, rule_id))

    async def _write(self, write: Callable[[], Rule]) -> None:
        self._writing = True
        try:
            await anyio.to_thread.run_sync(write)
        except rules_file.RulesError as error:
            raise UserError(str(error)) from None
        finally:
            self._writing = False
        self.refresh()
