"""The programs that count as shells, both in a command line and among running processes."""

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"})

# A command that ssh runs often gets a bare PATH. This line of sh adds the usual folders.
FULLER_PATH = 'PATH="$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin"'
