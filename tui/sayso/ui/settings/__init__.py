"""The settings screen, and the screens that it opens."""
