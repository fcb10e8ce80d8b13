"""The programs that count as shells, both in a command line and among running processes."""

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"})
