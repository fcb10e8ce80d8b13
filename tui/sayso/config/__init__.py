"""The user's settings: their schema, the config file and the keymap."""
