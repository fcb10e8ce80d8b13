"""Answering from a phone. The hub imports only `supervisor.py`; the rest runs in a process of its own."""
