"""Each request's phone message, from the time that it is due until it says how the request ended."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from sayso.phone.process import request_text
from sayso.phone.process.forms import Form, PlanForm, Surroundings, ToolForm
from sayso.phone.process.hub_link import HubLink
from sayso.phone.process.postbox import Post, Postbox
from sayso.phone.process.questions import QuestionsForm
from sayso.phone.settings import PhoneSettings
from sayso.protocol.commands import Allow, Deny, GetRequest, GetTask
from sayso.protocol.conversation import Task
from sayso.protocol.snapshot import RequestView
from sayso.protocol.wire import UserError


@dataclass(slots=True)
class _Open:
    post: Post
    form: Form
    answered_by: str = ""  # the service, once an answer has left for the hub
    is_answered: bool = False  # the hub has taken it


class RequestPosts:
    """The requests that have a message on one phone channel."""

    def __init__(
        self, settings: PhoneSettings, hub: HubLink, postbox: Postbox, on_answer: Callable[[], None]
    ) -> None:
        self._on_answer = on_answer
        self._settings = settings
        self._hub = hub
        self._postbox = postbox
        self._open: dict[str, _Open] = {}

    def is_shown(self, request_id: str) -> bool:
        return request_id in self._open

    async def open(self, request: RequestView, post: Post) -> None:
        """Raises UserError."""
        detail = await self._hub.send(GetRequest(id=request.id))
        task = Task()
        with contextlib.suppress(UserError):  # an older host has no such command
            task = await self._hub.send(
                GetTask(agent=request.agent, session_id=request.session_id, host=request.host)
            )
        kind: type[Form] = ToolForm
        if detail.questions:
            kind = QuestionsForm
        elif request.kind == "plan":
            kind = PlanForm
        form = kind(
            request, detail, task, Surroundings(self._settings.is_chat, self._postbox.fits, self._answer)
        )
        post.on_reply = form.reply
        self._open[request.id] = _Open(post, form)
        self._postbox.show(post, form.page())

    def sync(self, *, redraw: bool = False) -> None:
        """Follow the snapshot. The message says what the hub did, never what a tap asked for."""
        snapshot = self._hub.snapshot
        held = {request.id: request for request in snapshot.requests}
        endings = {ending.id: ending for ending in snapshot.endings}
        for request_id, each in list(self._open.items()):
            if request_id not in held:
                del self._open[request_id]
                page = request_text.ending_page(each.form.request, endings.get(request_id), each.answered_by)
                self._postbox.end(each.post, page)
            elif each.is_answered:
                continue
            elif redraw or held[request_id] != each.form.request:
                each.form.request = held[request_id]
                self._postbox.show(each.post, each.form.page())

    def close(self) -> None:
        self.sync()
        for each in self._open.values():
            self._postbox.end(each.post, request_text.closing_page(each.form.request, each.answered_by))

    async def _answer(self, command: Allow | Deny) -> str:
        """Raises UserError."""
        answered = self._open[command.id]  # one that has ended has no buttons, and takes no reply
        answered.answered_by = self._settings.service
        await self._hub.send(command, by=answered.answered_by)
        answered.is_answered = True  # the snapshot that says how it ended is on its way
        self._on_answer()
        if isinstance(command, Deny):
            return "Denied."
        return "Answered." if command.answers else "Allowed."
