"""What Sayso knows of common programs. Rules and risk labels both read commands through it."""

from sayso.policy.programs.invocation import Argument, Invocation, read_invocation
from sayso.policy.programs.model import Action, Program, Role
from sayso.policy.programs.table import find_program

__all__ = ["Action", "Argument", "Invocation", "Program", "Role", "find_program", "read_invocation"]
