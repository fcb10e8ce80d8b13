"""Other hosts' hubs, reached through SSH or a command of the user's."""
