"""Comparing paths as text."""


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder itself or lies below it."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")
