"""`sayso usage` against the real ccusage."""

import json
import subprocess
from pathlib import Path

import pytest

from sayso.usage.scanner import Scanner
from tests.agents.driver import BIN
from tests.support.token_shapes import SHAPES


def ccusage_days():
    done = subprocess.run([BIN / "ccusage", "daily", "--json", "--offline"], capture_output=True, check=True)
    return {
        day["period"]: (
            day["inputTokens"] + day["cacheCreationTokens"],
            day["cacheReadTokens"],
            day["totalTokens"],
        )
        for day in json.loads(done.stdout)["daily"]
    }


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_of_record_gives_the_same_sums(name):
    SHAPES[name]()
    days = Scanner().scan(lambda done, total: None).days
    assert days
    assert {day: (sums.input, sums.cached, sums.total) for day, sums in days.items()} == ccusage_days()


def test_the_command_gives_the_same_sums_for_the_agents_real_transcripts(sayso, home):
    # Claude Code's samples came through a gateway, where ccusage counts each block of a reply.
    samples = Path(__file__).parents[1] / "samples"
    for pattern, place in {
        "codex/transcript-*.jsonl": ".codex/sessions/rollout-{}.jsonl",
        "gemini/transcript-*.jsonl": ".gemini/tmp/shop/chats/{}.jsonl",
        "qwen/allow-*.jsonl": ".qwen/projects/shop/chats/{}.jsonl",
        "pi/session.jsonl": ".pi/agent/sessions/shop/{}.jsonl",
    }.items():
        for sample in samples.glob(pattern):
            copy = home / place.format(sample.stem)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(sample.read_bytes())
    usage = sayso.json("usage")
    assert len(usage["agents"]) == 4
    assert {
        day["day"]: (day["input"], day["cached"], day["total"]) for day in usage["days"]
    } == ccusage_days()
