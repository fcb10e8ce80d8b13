"""Questions that Codex asks while it goes on working. They are items of a turn, answered by a message."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sayso.agents.codex import requests
from sayso.core import jsonio
from sayso.core.actions import Option, Question, Questions
from sayso.core.jsonio import Json, tables, text
from sayso.core.request import Ask, Decision

_TOOL = "request_user_input_async"
_REPLY_TAG = "send_user_message_question_reply"
_REPLY = re.compile(f"<{_REPLY_TAG}>(.*)</{_REPLY_TAG}>", re.DOTALL)


@dataclass(frozen=True, slots=True)
class AsyncQuestion:
    """One question that does not block its turn."""

    key: str  # how a reply names it
    question: Question

    @property
    def ask(self) -> Ask:
        ask = requests.channel_ask(_TOOL, self.question.text, Questions((self.question,)))
        return replace(ask, can_deny=False)

    def reply(self, decision: Decision) -> str:
        """The message that answers it. Empty if the question was skipped."""
        if not any(decision.answers):
            return ""
        chosen = decision.answers[0]
        reply = {"questionItemId": self.key, "question": self.question.text, "answer": chosen[0]}
        return f"<{_REPLY_TAG}>\n{jsonio.dumps([reply]).decode()}\n</{_REPLY_TAG}>"


def asked_by(item: Json) -> Iterator[AsyncQuestion]:
    """The questions that this item of a turn asks."""
    entries = item.get("questions")
    if item.get("type") != "agentMessage" or not isinstance(entries, list):
        return
    for index, entry in enumerate(entries):
        if isinstance(entry, dict) and text(entry, "title"):
            key = jsonio.dumps([_TOOL, text(item, "id"), index]).decode()
            yield AsyncQuestion(key, Question(text(entry, "title"), options=_options(entry)))


def _options(entry: Json) -> tuple[Option, ...]:
    labels = entry.get("options")
    if not isinstance(labels, list):
        return ()
    return tuple(Option(label) for label in labels if isinstance(label, str))


def answered_by(item: Json) -> Iterator[str]:
    """The keys of the questions that this item of a turn answers."""
    if not _is_user_message(item):
        return
    for part in tables(item, "content") + tables(item, "input"):
        if match := _REPLY.search(text(part, "text")):
            # The tag holds a list. Inside an object, the typed readers can read it.
            wrapper = jsonio.load_object(f'{{"replies":{match[1]}}}') or {}
            for reply in tables(wrapper, "replies"):
                yield text(reply, "questionItemId")


def _is_user_message(item: Json) -> bool:
    if item.get("type") == "steeringUserMessage":
        return item.get("status") == "accepted"
    return item.get("type") == "userMessage"
