"""Reading, merging and storing quota windows."""

import pytest

from sayso.protocol.quota import QuotaWindow
from sayso.usage import quota_file, quota_sources
from sayso.usage.quota import QuotaTracker

NOW = 1_800_000_000


def window(used, resets_in=3600):
    return QuotaWindow("claude", "5-hour", used, NOW + resets_in)


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        pytest.param(
            [("a", window(10)), ("b", window(40)), ("a", window(10))], window(40), id="idle session"
        ),
        pytest.param([("a", window(5, 9000)), ("b", window(95))], window(5, 9000), id="older window"),
        pytest.param([("a", window(95)), ("b", window(5, 9000))], window(5, 9000), id="newer window"),
        pytest.param([("a", window(95)), ("a", window(5, 600))], window(5, 600), id="another account"),
        pytest.param([("a", window(10)), ("a", window(11, 3602))], window(11), id="jitter"),
        pytest.param([("a", window(95, -5))], window(0, -5), id="reset since"),
    ],
)
def test_the_best_reading_counts(readings, expected):
    meter = QuotaTracker()
    for source, reading in readings:
        meter.read(source, [reading])
    assert meter.windows(NOW) == (expected,)


def test_a_window_that_reset_long_ago_is_forgotten():
    assert QuotaTracker([window(50, -8 * 86400)]).windows(NOW) == ()


def test_antigravitys_enabled_buckets_become_windows():
    quota = {
        "gemini-5h": {"remaining_fraction": 0.25, "reset_time": "2027-01-15T09:00:00Z"},
        "3p-weekly": {"remaining_fraction": 0, "reset_in_seconds": 60},
        "3p-5h": {"remaining_fraction": 1, "reset_in_seconds": 60, "disabled": True},
    }
    _, windows = quota_sources.from_status_line("antigravity", {"quota": quota}, NOW)
    assert windows == [
        QuotaWindow("antigravity", "Gemini 5-hour", 75, NOW + 3600),
        QuotaWindow("antigravity", "Other 7-day", 100, NOW + 60),
    ]


@pytest.mark.parametrize("agent", ["claude", "antigravity", "codex", "no such agent"])
@pytest.mark.parametrize("junk", [None, [], "x", {"five_hour": 1}, {"five_hour": {"used_percentage": 5}}])
def test_a_payload_without_usable_figures_gives_no_window(agent, junk):
    _, windows = quota_sources.from_status_line(agent, {"rate_limits": junk, "quota": junk}, NOW)
    assert windows == []


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 1, "windows": [{"agent": 1}]}', '{"version": 2}'])
def test_a_damaged_store_reads_as_empty(damage):
    quota_file.save([window(5)])
    assert quota_file.load() == [window(5)]
    quota_file.path().write_text(damage)
    assert quota_file.load() == []
