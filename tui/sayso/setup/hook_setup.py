"""Planning and making the change of one agent's mode."""

from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Agent
from sayso.config import config_file
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.fileedit.files import Edits, SettingsError
from sayso.setup import launcher, state_file
from sayso.storage import paths
from sayso.storage.site import site
from sayso.storage.toml_file import TomlError

FAILURES = (SettingsError, TomlError)


@dataclass(frozen=True, slots=True)
class HookPlan:
    """The edits that put an agent in a mode."""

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
    return HookPlan(agent, mode, path, agent.plan(path, mode, site()))


def apply(planned: HookPlan) -> None:
    """Raises one of FAILURES."""
    if planned.mode is Mode.OFF:
        _turn_off(planned)
    else:
        _turn_on(planned)


def prepare(list_name: str, path: Path) -> None:
    """Install the launcher, and remember a file for `sayso uninstall`. Raises SettingsError."""
    try:
        launcher.install()
        state_file.add(list_name, [str(path)])
    except OSError as error:
        raise SettingsError(Path(error.filename or paths.launcher()), error.strerror or str(error)) from None


def files_of(agent: Agent) -> list[Path]:
    """Every file that may hold the agent's hooks, under whichever folder variable they were turned on."""
    written = [Path(path) for path in state_file.read(_list_name(agent))]
    candidates = dict.fromkeys([agent.settings_file(), *written])
    return [path for path in candidates if path.exists()]


def _turn_on(planned: HookPlan) -> None:
    # Hooks whose mode could not be saved would run in another mode.
    config_file.check_mode_can_be_saved(planned.agent.name)
    prepare(_list_name(planned.agent), planned.path)
    _write(planned.edits)
    config_file.save_mode(planned.agent.name, planned.mode)


def _turn_off(planned: HookPlan) -> None:
    # Removal comes first: a broken config must not keep anyone from turning Sayso off.
    _write(planned.edits)
    # Sessions that loaded the hooks earlier go on calling them, and an agent's channel needs no hooks.
    # Both follow the config.
    configured = config_file.read().config.agents.get(planned.agent.name, Mode.OFF)
    if planned.edits.changed or configured is not Mode.OFF:
        config_file.save_mode(planned.agent.name, Mode.OFF)


def _write(edits: Edits) -> None:
    for change in edits.changes:
        files.apply(change, paths.state_dir())


def _list_name(agent: Agent) -> str:
    return f"files.{agent.name}"
