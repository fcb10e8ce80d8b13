"""Telegram, through a bot of the user's own."""
