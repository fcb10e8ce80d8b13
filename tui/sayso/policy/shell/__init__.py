"""Two ways to read a shell line.

`find_commands` is generous: it finds all that a line may run, for risk labels and deny rules.
`grammar.py` and `plain_commands` are strict: they read only lines that leave no doubt, for allow rules.
"""

from sayso.policy.shell.generous import find_commands
from sayso.policy.shell.highlighting import highlight
from sayso.policy.shell.model import Script, ShellCommand
from sayso.policy.shell.strict import plain_commands

__all__ = ["Script", "ShellCommand", "find_commands", "highlight", "plain_commands"]
