"""What `doctor` says of phone channels. It sends nothing: the hub knows how each is doing."""

import shlex
from collections.abc import Iterator

from sayso.cli.finding import Finding
from sayso.phone import channels_file, guidance
from sayso.phone.channel import PhoneError
from sayso.phone.guidance import ChannelState, Health
from sayso.phone.services.opening import require_extra
from sayso.phone.settings import PhoneSettings
from sayso.protocol.snapshot import Snapshot
from sayso.storage.toml_file import TomlError

_SUBJECT = "phone"
# The hub's problem with a channel begins so. Those of other hosts begin with the host's name.
_PROBLEM_PREFIX = "Phone "


def covers(problem: str, findings: list[Finding]) -> bool:
    """Whether a problem of the hub's is among these findings already."""
    if problem.startswith(_PROBLEM_PREFIX):
        cause = problem.partition(": ")[2].rstrip(".")
        return any(cause in finding.text for finding in findings)
    return any(problem.startswith(finding.text) for finding in findings)  # an error in the file


def findings(snapshot: Snapshot, running: bool) -> Iterator[Finding]:
    if channels_file.is_exposed():
        file = str(channels_file.file())
        advice = f"Whoever reads it can answer your agents. Run `chmod 600 {shlex.quote(file)}`."
        yield Finding(_SUBJECT, "problem", f"{file} is open to other users", advice)
    try:
        channels = channels_file.load()
        if channels:
            require_extra()
    except TomlError as error:
        yield Finding(_SUBJECT, "problem", str(error), "Fix that line.")
        return
    except PhoneError as error:
        yield Finding(_SUBJECT, "problem", str(error))
        return
    for name, settings in channels.items():
        yield _channel(name, settings, guidance.health(name, snapshot), running)


def _channel(name: str, settings: PhoneSettings, health: Health, running: bool) -> Finding:
    text = f"{name}: {health.problem or health.state}"
    if not settings.is_tried:
        text += f" ({guidance.NOT_TRIED})"
    if health.state is ChannelState.WORKING:
        return Finding(_SUBJECT, "ok", text)
    if health.state is ChannelState.DOWN:
        return Finding(_SUBJECT, "problem", text)
    if health.state is ChannelState.NOT_RUNNING and running:
        return Finding(_SUBJECT, "note", text, "Unless it was added just now, restart Sayso.")
    return Finding(_SUBJECT, "note", text)
