"""Alerting the user: through the terminal, tmux, the desktop, a command of theirs, or their phone."""
