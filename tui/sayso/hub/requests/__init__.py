"""Requests in the hub: assessing them, deciding who answers, and holding them meanwhile."""
