"""How changes reach those who follow them."""

import anyio
import pytest

from sayso.system.changes import Changes, Published

pytestmark = pytest.mark.anyio


async def test_a_value_publishes_only_when_it_differs():
    changes = Changes()
    value = Published(changes, (1,))
    value.value = (1,)
    assert changes.count == 0
    value.value += (2,)
    assert changes.count == 1


async def test_a_follower_sees_a_change_that_came_while_it_worked():
    changes = Changes()
    value = Published(changes, 0)
    with anyio.fail_after(15):
        async for _ in changes.follow():
            if value.value == 3:
                break
            value.value += 1
            await anyio.sleep(0.05)  # the wake-up comes and goes meanwhile


async def test_a_batch_holds_back_its_own_changes_and_no_others():
    changes = Changes()
    inside = Published(changes, False)
    outside = Published(changes, False)
    follower = changes.follow()
    await anext(follower)
    may_finish = anyio.Event()

    async def batch():
        with changes.batch():
            inside.value = True
            await may_finish.wait()

    async def wake():
        await anext(follower)
        woken.set()

    with anyio.fail_after(15):
        async with anyio.create_task_group() as tasks:
            woken = anyio.Event()
            tasks.start_soon(wake)
            tasks.start_soon(batch)
            await anyio.sleep(0.05)
            assert inside.value and not woken.is_set()
            outside.value = True
            await woken.wait()
            may_finish.set()
            await anext(follower)
