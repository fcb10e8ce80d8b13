"""Talking to tmux. Each call blocks for a moment, so async code makes it in a thread."""
