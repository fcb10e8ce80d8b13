"""Risk labels: hints that a request deserves a second look. docs/risks.md lists them and their limits."""

from sayso.policy.risk.line import command_risks
from sayso.policy.risk.model import Place
from sayso.policy.risk.paths import path_risks
from sayso.policy.risk.text import text_risks

__all__ = ["Place", "command_risks", "path_risks", "text_risks"]
