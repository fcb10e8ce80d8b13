"""The usage records that the pinned ccusage cannot check, because it misses them or counts them twice."""

import pytest

from sayso.core.usage import Tokens
from sayso.system.protobuf import Message
from sayso.system.zstandard import zstd
from sayso.usage.scanner import Scanner
from tests.support import token_shapes as shapes
from tests.support.token_shapes import CODEX, at, write

ONE_CODEX_CALL = Tokens(600, 400, 50)


def total(scanner=None):
    return (scanner or Scanner()).scan(lambda done, size: None).total


def test_qwens_cache_is_part_of_its_prompt():
    record = shapes.qwen("1", prompt=1000, cachedContent=400, candidates=50, total=1050)
    write(".qwen/projects/shop/chats/a.jsonl", record)
    assert total() == (600, 400, 50)


def test_the_blocks_of_a_reply_with_no_request_id_count_once_in_every_copy():
    for session in "ab":
        blocks = [
            shapes.claude("1", output, at(output), requestId="", sessionId=session) for output in (1, 30)
        ]
        write(f".claude/projects/shop/{session}.jsonl", *blocks)
    assert total() == (107, 2000, 30)


def test_cache_writes_count_when_their_split_by_lifetime_is_empty():
    split = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
    write(".claude/projects/shop/a.jsonl", shapes.claude("1", usage={"cache_creation": split}))
    assert total() == (107, 2000, 30)


def test_a_compressed_codex_transcript_counts_once_beside_its_plain_copy():
    records = shapes.codex_start("a"), *shapes.codex_turn(at(5), 1, "t1")
    compressed = shapes.place(CODEX.format("a") + ".zst")
    compressed.write_bytes(zstd.compress(shapes.lines(*records)))
    scanner = Scanner()
    assert total(scanner) == ONE_CODEX_CALL
    write(CODEX.format("a"), *records)
    compressed.write_bytes(compressed.read_bytes() + b"damaged")
    assert total(scanner) == ONE_CODEX_CALL


@pytest.mark.parametrize(
    ("order", "calls"), [("record mark", 1), ("mark record", 1), ("record count mark", 1), ("record", 0)]
)
def test_a_codex_compaction_counts_once(order, calls):
    usage = shapes.codex_usage(1)
    records = {
        "record": {"type": "token_usage_record", "payload": {"response_id": "r", "usage": usage}},
        "count": shapes.codex_count(at(5), usage, usage),
        "mark": {"type": "compacted", "payload": {"compaction_response_id": "r"}},
    }
    write(CODEX.format("a"), shapes.codex_start("a"), *(records[name] for name in order.split()))
    assert total().total == calls * ONE_CODEX_CALL.total


def test_a_copilot_call_that_is_copied_to_another_session_counts_once():
    usage = shapes.copilot_usage(1) | {"accounting": {"sourceSessionId": "a", "sequence": 1}}
    for second, session in enumerate("ab"):
        record = shapes.copilot_event("usage_record", at(second), usage=usage)
        write(f".copilot/session-state/{session}/events.jsonl", record)
    assert total() == (600, 400, 50)


def test_a_document_that_is_written_again_is_counted_again():
    scanner = Scanner()
    for ids in ("1", "12"):
        shapes.write_json(
            ".gemini/tmp/shop/chats/a.json", {"messages": [shapes.gemini(each) for each in ids]}
        )
        assert total(scanner).total == 1075 * len(ids)


def test_an_antigravity_conversation_counts_from_its_database_or_else_its_transcript():
    step = {"step_index": 1, "created_at": at(1), "input_tokens": 3}
    write(".gemini/antigravity-cli/brain/a/.system_generated/logs/transcript.jsonl", step)
    assert total().total == 3
    shapes.antigravity_conversation()
    assert total().total == 2932


@pytest.mark.parametrize("damage", [b"\x80", b"\x0b", b"\x12\xff\xff\x7f", b"\x18" + b"\xff" * 20, b"\x19ab"])
def test_a_damaged_message_keeps_the_fields_before_the_damage(damage):
    assert Message(shapes.protobuf((1, 300)) + damage).number(1) == 300
