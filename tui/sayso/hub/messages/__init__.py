"""Messages from the user to a session."""
