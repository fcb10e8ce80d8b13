"""The machine: its processes, its desktop, and files that other programs write. Knows no agent."""
