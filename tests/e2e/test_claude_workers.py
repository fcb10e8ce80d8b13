"""Claude Code's daemon, in the orders of events that the real one cannot be made to keep."""

import json
import time

import pytest

from sayso.agents import AGENTS
from sayso.agents.claude.attachments import Attachments
from sayso.system import processes
from tests.support.waiting import until

WATCHED = {}
UNWATCHED = {"unwatched": True}


@pytest.fixture
def attachments():
    return Attachments(AGENTS["claude"].folder())


def attach(client):
    folder = AGENTS["claude"].folder() / "daemon" / "attach-journal"
    folder.mkdir(parents=True, exist_ok=True)
    record = {"surface": "fleet", "pid": client.process.pid, "startedAtEpochMs": time.time() * 1000}
    (folder / f"{client.session_id}.json").write_text(json.dumps(record))
    return processes.identify(client.process.pid)


def clients(attachments, **workers):
    attachments.update(workers)
    return [attachments.client_of(job) for job in workers]


def test_terminals_are_paired_as_they_attach_and_a_killed_one_shows_nothing(fake, attachments):
    killed = fake()
    first = attach(killed)
    assert clients(attachments, a=WATCHED, b=UNWATCHED) == [first, None]
    second = attach(fake())
    assert clients(attachments, a=WATCHED, b=WATCHED) == [first, second]
    killed.kill()
    assert clients(attachments, a=UNWATCHED, b=WATCHED) == [None, second]


def test_two_that_attached_unseen_are_not_guessed_at(fake, attachments):
    attach(fake())
    attach(fake())
    assert clients(attachments, a=WATCHED, b=WATCHED) == [None, None]


def test_a_watcher_that_left_no_record_takes_a_pair_back(fake, attachments):
    client = attach(fake())
    clients(attachments, a=WATCHED, b=UNWATCHED)
    assert clients(attachments, a=WATCHED, b=WATCHED) == [None, None]
    assert clients(attachments, a=UNWATCHED, b=WATCHED) == [None, client]


def test_a_spare_and_a_parked_process_have_no_row_whichever_is_heard_first(fake, sayso):
    spare, parked, worker = fake(project="spare"), fake(project="parked"), fake()
    for agent in (spare, worker):
        agent.env |= {"CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_JOB_DIR": "/jobs/0a"}
    sayso.serve()
    spare.tell("SessionStart")
    parked.tell("Stop")
    spare.beat("idle", kind="bg", jobId="0b", spare=True)
    parked.beat("busy", parkedJobId="0a")
    sayso.wait_empty()

    parked.tell("Notification", notification_type="agent_needs_input")
    worker.ask()
    sayso.wait_requests(1)
    sayso.wait_session(project="shop")

    spare.beat("busy", kind="bg", jobId="0b")
    until(lambda: {row["project"] for row in sayso.sessions()} == {"shop", "spare"})
