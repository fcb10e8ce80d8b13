"""Planning and making the change of an agent's mode, which all its accounts share."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Agent
from sayso.config import config_file
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.fileedit.atomic import real_path
from sayso.fileedit.files import Edits, ReadOnlyError, SettingsError
from sayso.setup import launcher, manual_edits
from sayso.setup.manual_edits import ManualEditNeeded
from sayso.storage import accounts, paths, setup_file
from sayso.storage.accounts import Accounts
from sayso.storage.paths import tilde
from sayso.storage.site import site
from sayso.storage.toml_file import TomlError

FAILURES = (SettingsError, TomlError)


@dataclass(frozen=True, slots=True)
class HookPlan:
    """The edits that put an account in a mode."""

    agent: Agent
    mode: Mode
    path: Path
    edits: Edits

    @property
    def title(self) -> str:
        return f"{self.agent.title}: {self.mode}"


def plan(agent: Agent, mode: Mode, path: Path | None = None) -> HookPlan:
    """Writes nothing. Raises one of FAILURES."""
    path = path or agent.settings_file()
    edits = agent.plan(path, mode, site())
    if mode is Mode.OFF:
        return HookPlan(agent, mode, path, _removal_among_accounts(agent, path, edits))
    return HookPlan(agent, mode, path, _with_other_accounts(agent, mode, path, edits))


def apply(planned: HookPlan) -> None:
    """Raises one of FAILURES. After ManualEditNeeded the mode is saved, and applies once the edit is made."""
    refusals = _turn_off(planned) if planned.mode is Mode.OFF else _turn_on(planned)
    if refusals:
        raise ManualEditNeeded(refusals)


def prepare(list_name: str, path: Path) -> None:
    """Install the launcher, and remember a file for `sayso uninstall`. Raises SettingsError."""
    with _as_settings_error(paths.launcher()):
        launcher.install()
        setup_file.add(list_name, [str(path)])


def places(agent: Agent) -> list[tuple[Agent, Path]]:
    """Every file that may hold the agent's hooks, each with its account."""
    known = Accounts()
    by_file = {account.settings_file(): account for account in known.of(agent)}
    for file in known.files(agent):
        by_file.setdefault(file, agent)
    return [(account, file) for file, account in by_file.items() if file.exists()]


def has_hooks(account: Agent, path: Path | None = None) -> bool:
    """A file that cannot be read counts if Sayso has written to it."""
    path = path or account.settings_file()
    try:
        return account.inspect(path, Mode.WATCH, site()) is not None
    except SettingsError:
        return path in Accounts().files(account)


def others_on(account: Agent, path: Path | None = None) -> list[Agent]:
    """The agent's accounts whose hooks are on, in another file than this one's."""
    known = Accounts()
    target = real_path(path or account.settings_file())
    others = [other for other in known.of(account) if real_path(other.settings_file()) != target]
    return [other for other in others if not known.is_off(other) and has_hooks(other)]


def mode_to_keep(account: Agent) -> Mode:
    """The mode for turning it on: the agent's present one if any account is on, or waits for a paste."""
    configured = config_file.read().config.mode(account.name)
    if configured is Mode.OFF:
        return account.default_mode
    file = account.settings_file()
    with contextlib.suppress(SettingsError):
        if has_hooks(account) or others_on(account) or files.read_only_cause(file):
            return configured
    return account.default_mode


def _with_other_accounts(agent: Agent, mode: Mode, path: Path, edits: Edits) -> Edits:
    """A new mode may need other entries, in each account that is on."""
    others = others_on(agent, path)
    if not others or config_file.read().config.mode(agent.name) is mode:
        return edits
    changes = {real_path(change.path): change for change in edits.changes}
    for other in others:
        # One that cannot be read is reported by its own health, and must not stop this account.
        with contextlib.suppress(SettingsError):
            for change in other.plan(other.settings_file(), mode, site()).changes:
                changes.setdefault(real_path(change.path), change)
    warning = f"{agent.title} has one mode for all its accounts, so this also applies to {_folders(others)}."
    return Edits(tuple(changes.values()), (*edits.warnings, warning))


def _removal_among_accounts(agent: Agent, path: Path, edits: Edits) -> Edits:
    warnings = list(edits.warnings)
    sharing = _sharing_file(agent, path)
    if sharing and edits.changed:
        warnings.append(f"The same file is used by {_folders(sharing)}, whose hooks go too.")
    changes = edits.changes
    if others_on(agent, path):
        # What is in Sayso's own folder, such as a plugin, serves every account.
        changes = tuple(change for change in changes if not change.path.is_relative_to(paths.data_dir()))
    return Edits(changes, tuple(warnings))


def _sharing_file(account: Agent, path: Path) -> list[Agent]:
    """The other accounts whose settings file is this one, through a link."""
    _, *others = Accounts().of(account)
    return [other for other in others if real_path(other.settings_file()) == real_path(path)]


def _folders(listed: list[Agent]) -> str:
    return ", ".join(tilde(account.folder()) for account in listed)


def _turn_on(planned: HookPlan) -> list[ReadOnlyError]:
    # Hooks whose mode could not be saved would run in another mode.
    config_file.check_mode_can_be_saved(planned.agent.name)
    prepare(accounts.files_list(planned.agent), planned.path)
    refusals = _write(planned.edits)
    _mark(planned, off=False)
    return refusals + _save_mode(planned.agent, planned.mode)


def _turn_off(planned: HookPlan) -> list[ReadOnlyError]:
    # Removal comes first: a broken config must not keep anyone from turning Sayso off.
    refusals = _write(planned.edits)
    # Sessions that loaded the hooks earlier go on calling them, and an agent's channel needs no hooks.
    # Both follow the account's mark and the config.
    configured = config_file.read().config.agents.get(planned.agent.name, Mode.OFF)
    if not planned.edits.changed and configured is Mode.OFF:
        return refusals
    if not others_on(planned.agent, planned.path):
        refusals += _save_mode(planned.agent, Mode.OFF)
    _mark(planned, off=True)
    return refusals


def _mark(planned: HookPlan, *, off: bool) -> None:
    with _as_settings_error(setup_file.path()):
        for account in (planned.agent, *_sharing_file(planned.agent, planned.path)):
            accounts.mark(account, off=off)


def _save_mode(agent: Agent, mode: Mode) -> list[ReadOnlyError]:
    """Whatever manages the agent's settings may manage Sayso's config too."""
    file = paths.config_file()
    reading = config_file.read()
    cause = "" if reading.problems else files.read_only_cause(file)
    if not cause:
        config_file.save_mode(agent.name, mode)
        return []
    if reading.config.agents.get(agent.name) is mode:
        return []
    setting = f'[agents]\n{agent.name} = "{mode}"\n'
    return [ReadOnlyError(files.Change(file, b"", setting.encode()), cause)]


def _write(edits: Edits) -> list[ReadOnlyError]:
    refusals: list[ReadOnlyError] = []
    for change in edits.changes:
        with manual_edits.collecting(refusals):
            files.apply(change, paths.state_dir())
    return refusals


@contextlib.contextmanager
def _as_settings_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingsError(Path(error.filename or path), error.strerror or str(error)) from None
