"""Edits of other programs' settings files that can be taken back byte for byte. Knows formats, not agents."""
