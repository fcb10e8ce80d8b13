"""Reading a session's changes, and commenting on them."""
