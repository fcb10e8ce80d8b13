"""Answering from a phone. The hub runs `supervisor.py`, and only `process/` talks to the services."""
