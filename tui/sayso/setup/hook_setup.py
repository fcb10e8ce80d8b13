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
from sayso.storage.toml_file import TomlError

FAILURES = (SettingsError, TomlError)


@dataclass(frozen=True, slots=True)
class Plan:
    agent: Agent
    mode: Mode
    path: Path
    edits: Edits

    @property
    def title(self) -> str:
        return f"{self.agent.title}: {self.mode}"


def plan(agent: Agent, mode: Mode, path: Path | None = None) -> Plan:
    """Writes nothing. Raises one of FAILURES."""
    path = path or agent.settings_file()
    return Plan(agent, mode, path, agent.plan(path, mode, launcher.site()))


def write(edits: Edits) -> None:
    """Raises SettingsError."""
    for change in edits.changes:
        files.apply(change, paths.state_dir())


def prepare(name: str, path: Path) -> None:
    """Install the launcher, and remember a file for `sayso uninstall`. Raises SettingsError."""
    try:
        launcher.install()
        state_file.add(name, [str(path)])
    except OSError as error:
        raise SettingsError(Path(error.filename or paths.launcher()), error.strerror or str(error)) from None


def _is_listed_on(name: str) -> bool:
    """An agent's channel follows the config, whatever became of its hooks."""
    try:
        return config_file.load().agents.get(name, Mode.OFF) is not Mode.OFF
    except TomlError:
        return False


def apply(planned: Plan) -> None:
    """Raises one of FAILURES."""
    name = planned.agent.name
    if planned.mode is Mode.OFF:
        # Removal comes first: a broken config must not keep anyone from turning Sayso off.
        write(planned.edits)
        if planned.edits.changed or _is_listed_on(name):
            # Sessions that loaded the hooks earlier go on calling them.
            config_file.save(name, Mode.OFF.value, "agents")
        return
    config_file.load()
    prepare(f"files.{name}", planned.path)
    write(planned.edits)
    config_file.save(name, planned.mode.value, "agents")


def files_of(agent: Agent) -> list[Path]:
    """Every file that may hold the agent's hooks, under whichever folder variable they were turned on."""
    written = [Path(path) for path in state_file.recall(f"files.{agent.name}")]
    return [path for path in dict.fromkeys([agent.settings_file(), *written]) if path.exists()]
