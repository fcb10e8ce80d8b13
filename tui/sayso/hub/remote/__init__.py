"""Other hosts' hubs, reached through SSH."""
