"""The [alerts] table of the config, as the alerts use it and the alerts screen changes it."""

from sayso.config import config_file, value_types
from sayso.config.schema import AlertConfig
from sayso.protocol.alerts import AlertEvent, AlertMethod, Preferences


def preferences(alerts: AlertConfig) -> Preferences:
    return Preferences(
        alerts.methods,
        by_agent=alerts.by_agent,
        command=alerts.command,
        details=alerts.details,
        mute_for=alerts.mute_for,
        osc=alerts.osc,
    )


def toggle(event: AlertEvent, method: AlertMethod, agent: str = "") -> None:
    """Turn a method on or off. An agent whose choice comes to equal the common one follows that again."""
    before = preferences(config_file.read().config.alerts)
    chosen = before.chosen(event, agent) ^ {method}
    written = value_types.AlertMethods().spell(chosen)
    if not agent:
        config_file.save_entry(("alerts", event.value), written)
    elif chosen == before.chosen(event):
        config_file.remove_entry(("alerts", agent, event.value))
    else:
        config_file.save_entry(("alerts", agent, event.value), written)
