"""The views that are attached to the hub through its socket."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Viewer:
    last_words: Callable[[bytes], None]  # writes without waiting
    watching: bool = False
    heir: bool = False  # it takes the socket over when the hub quits
    attended: bool = True  # false for another hub that has no view of its own
    hosts: tuple[str, ...] = ()
