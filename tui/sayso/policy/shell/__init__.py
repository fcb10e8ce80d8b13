"""Two readings of a shell line.

`commands` is generous: it finds all that a line may run, for risk labels and deny rules.
`plain_commands` is strict: it reads only lines that leave no doubt, for allow rules.
"""

from sayso.policy.shell.colours import highlight
from sayso.policy.shell.script import Command, Script, commands
from sayso.policy.shell.strict import launched, plain_commands

__all__ = ["Command", "Script", "commands", "highlight", "launched", "plain_commands"]
