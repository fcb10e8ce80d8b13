"""Large inputs are worked through in steps, with the same results."""

import json
import threading

import anyio
import pytest

from sayso.core import jsonio
from sayso.policy.risk import text, text_risks
from sayso.storage import writer
from sayso.storage.writer import Writer


@pytest.mark.parametrize("shift", [-2, -1, 0, 1])
def test_hidden_characters_are_judged_alike_where_two_steps_meet(shift):
    before = "é" * (text._SEARCH_STEP + shift)
    assert text_risks(before + "\u202e after")
    assert text_risks(before + "\r")
    for harmless in ("\r\n", "❤\ufe0f", "👩\u200d💻"):
        assert not text_risks(before + harmless + " after")


def test_json_with_many_values_is_read_like_any_other():
    value = {"rows": [{"id": number, "price": 0.5, "name": "é"} for number in range(100_000)]}
    data = json.dumps(value).encode()
    assert jsonio.loads(data) == value
    assert jsonio.load_object(data[:-1]) is None
    assert jsonio.load_object(data.replace(b"price", b"\xff")) is None


@pytest.mark.anyio
async def test_a_stuck_file_keeps_the_newest_lines_says_so_and_holds_up_no_other(home):
    problems, written, saved = [], [], []
    disk_is_back = threading.Event()
    files = Writer()
    files.on_problem = problems.append

    def append(lines):
        disk_is_back.wait()
        written.extend(lines)

    put = files.appender(home / "log", append)
    try:
        for number in range(writer.MAX_BACKLOG + 1):
            put(number)
        files.saver(home / "other", saved.append)("value")
        with anyio.fail_after(60):
            while not saved:
                await anyio.sleep(0.01)
    finally:
        disk_is_back.set()
    await files.flush(60)
    assert written == list(range(1, writer.MAX_BACKLOG + 1))
    assert problems == ["Cannot write ~/log: the disk is too slow, so some lines are lost"]
