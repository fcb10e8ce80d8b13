"""How much of a rate-limit window is used."""

from collections.abc import Iterable
from dataclasses import replace

from sayso.protocol.quota import QuotaWindow

# Agents compute a reset time anew for each report.
_JITTER = 120
_FORGET_AFTER = 7 * 86400
_MOST_SOURCES = 512


class Meter:
    """The best reading of each window. Sessions share an account, but an idle one repeats old figures."""

    def __init__(self, known: Iterable[QuotaWindow] = ()) -> None:
        self._best = {(window.agent, window.name): window for window in known}
        self._last: dict[tuple[str, str, str], QuotaWindow] = {}

    def read(self, source: str, windows: Iterable[QuotaWindow]) -> None:
        for window in windows:
            key = window.agent, window.name
            best, last = self._best.get(key), self._last.pop((source, *key), None)
            self._last[source, *key] = window
            if len(self._last) > _MOST_SOURCES:
                del self._last[next(iter(self._last))]
            # A figure that has just moved is news even if it fell, as on a change of account.
            is_news = last is not None and last.used_percent != window.used_percent
            if best and abs(window.resets_at - best.resets_at) < _JITTER:
                window = replace(window, resets_at=best.resets_at)
            if not best or is_news or _progress(window) > _progress(best):
                self._best[key] = window

    def windows(self, now: float) -> tuple[QuotaWindow, ...]:
        return tuple(
            window if window.resets_at > now else replace(window, used_percent=0.0)
            for _, window in sorted(self._best.items())
            if window.resets_at > now - _FORGET_AFTER
        )


def _progress(window: QuotaWindow) -> tuple[float, float]:
    return window.resets_at, window.used_percent
