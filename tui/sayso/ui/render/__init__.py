"""From data to styled lines. No widgets and no state."""
