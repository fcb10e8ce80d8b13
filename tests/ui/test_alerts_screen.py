"""The alerts' settings."""

import time
from contextlib import closing

import anyio
import pytest

from sayso.alerts import push_targets
from sayso.config import config_file
from sayso.protocol.quota import QuotaWindow
from sayso.storage import paths
from sayso.usage.quota_service import QuotaService
from tests.support.push_service import PushService

pytestmark = pytest.mark.anyio


async def open_alerts(user):
    await user.press("s")
    await user.sees("All found agents")
    picker = user.app.screen.query_one("Picker")
    picker.move_to(picker.items.index("alerts"))
    await user.press("enter")
    await user.sees("‹ all agents ›")


@pytest.mark.parametrize("size", [(30, 15), (40, 15), (120, 40)])
async def test_an_alert_is_chosen_per_event_and_per_agent(start, size):
    async with start(size) as user:
        await open_alerts(user)
        await user.sees("bell", "terminal", "push", "details", "quo", "back")
        await user.press("down", "right", "right", "space")
        await user.sees("When an agent has finished")
        await user.until(lambda: config_file.load().alerts.methods["finished"] == {"bell", "push"})
        await user.press("up", "right", "down", "down", "space")
        await user.until(
            lambda: (
                config_file.load().alerts.by_agent.get("claude") == {"finished": {"bell", "title", "push"}}
            )
        )


async def test_a_click_sets_a_cell(start):
    async with start() as user:
        await open_alerts(user)
        rows = user.text().splitlines()
        x = next(row.index("failed") for row in rows if "failed" in row)
        y = next(index for index, row in enumerate(rows) if "desktop" in row)
        await user.pilot.click(offset=(x + 2, y))
        await user.until(lambda: config_file.load().alerts.methods["failed"] == {"desktop", "push"})


async def test_a_method_that_is_off_can_be_tried(start, home):
    config_file.save("command", "cat > ~/got; exit 4", "alerts")
    with closing(PushService()) as service:
        push_targets.add(service.url, 30, False)
        async with start() as user:
            await open_alerts(user)
            await user.press("end", "up", "up", "up", "t")
            await user.sees("The command alert failed")
            assert "a test from Sayso" in (home / "got").read_text()
            await user.press("down", "t")
            await user.until(lambda: "Delivered" in user.text(), 40)
            assert len(service.received) == 1
            assert "s3cret" not in user.text()


async def test_a_bad_setting_is_shown_and_kept_when_another_is_saved(start):
    async with start() as user:
        await open_alerts(user)
        paths.config_dir().mkdir(parents=True, exist_ok=True)
        paths.config_file().write_text("[alerts]\nosc = 8")
        await user.press("down", "space")
        await user.sees("alerts.osc")
        await user.until(lambda: "permission" in paths.config_file().read_text())
        assert paths.config_file().read_text() == '[alerts]\nosc = 8\npermission = ["push"]\n'


async def test_a_quota_threshold_is_said_once_even_across_a_restart(start, monkeypatch):
    resets_at = time.time() + 7200
    real_init = QuotaService.__init__
    windows = []

    def init_with_windows(quota, *args, **kwargs):
        real_init(quota, *args, **kwargs)
        quota.windows.value = tuple(windows)

    monkeypatch.setattr(QuotaService, "__init__", init_with_windows)
    monkeypatch.setattr(QuotaService, "run", lambda _: anyio.sleep_forever())
    for agent in ("codex", "claude"):
        windows.append(QuotaWindow(agent, "5h", 72, resets_at))
        async with start() as user:
            await user.sees("is near its limit: 72% of 5h")
            (burst,) = user.app.model.snapshot.alerts.bursts
            assert [alert.agent for alert in burst.alerts] == [agent]
