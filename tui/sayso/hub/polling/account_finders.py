"""A finder for each agent, which looks in the folders of all its accounts."""

from sayso.agents import AGENTS
from sayso.agents.base import Agent, Finder, Presence
from sayso.storage import setup_file
from sayso.storage.accounts import Accounts
from sayso.storage.watched import Stamp, stamp_of


class AgentFinder:
    """The finders of one agent's accounts, as one."""

    def __init__(self) -> None:
        self.is_complete = False
        self._by_account: dict[str, Finder] = {}

    def set_accounts(self, accounts: list[Agent]) -> None:
        finders = {}
        for account in accounts:
            folder = str(account.folder())
            if finder := self._by_account.get(folder) or account.finder():
                finders[folder] = finder
        self._by_account = finders
        self.is_complete = any(getattr(finder, "is_complete", False) for finder in finders.values())

    def find(self) -> list[Presence]:
        found = []
        for folder, finder in self._by_account.items():
            for presence in finder.find():
                presence.report.facts.account = folder
                found.append(presence)
        return found


class AccountFinders:
    """Keeps the finders in step with the list of accounts."""

    def __init__(self) -> None:
        self.by_agent = {name: AgentFinder() for name in AGENTS}
        self._file = setup_file.path()
        self._stamp: Stamp | None = None

    def refresh(self) -> None:
        stamp = stamp_of(self._file)
        if stamp == self._stamp:
            return
        self._stamp = stamp
        known = Accounts()
        for name, finder in self.by_agent.items():
            # A folder is listed just before it is made.
            finder.set_accounts(known.of(AGENTS[name], missing=True))
