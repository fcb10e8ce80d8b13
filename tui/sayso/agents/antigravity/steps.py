"""The steps that wait on a person, as the service lists them, and the answers that it takes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sayso.agents.antigravity.transcript import local_path
from sayso.core import jsonio
from sayso.core.actions import Action, Dialog, Option, Other, Question, Questions, Shell, Web
from sayso.core.events import LONGEST_SUMMARY, Call
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.request import Ask, Decision, Offer, Prompt

_WAITING_STATUS = ("CORTEX_STEP_STATUS_WAITING", 9)  # by name, or by number
_UNSANDBOXED = "unsandboxed"
_COMMAND_PERMISSIONS = ("command", _UNSANDBOXED)


@dataclass(frozen=True, slots=True)
class WaitingStep:
    """A step that waits on a person. Two are equal only if they ask the same thing in the same place."""

    conversation: str
    trajectory: str
    index: int
    content: bytes  # all that it asks, serialised for comparing
    interaction: Json = field(compare=False)
    tool_call: Json = field(compare=False)
    parent: str = field(compare=False)  # the parent of a subagent's conversation
    cwd: str = field(compare=False)


# Listing


def waiting(listing: Json) -> Iterator[WaitingStep]:
    """The waiting steps of every conversation. The service leaves out whatever has its default value."""
    summaries = table(listing, "trajectorySummaries")
    for conversation in summaries:
        for entry in tables(table(summaries, conversation), "waitingSteps"):
            if table(entry, "step").get("status") in _WAITING_STATUS:
                yield _waiting_step(entry, conversation, summaries)


def _waiting_step(entry: Json, listed_under: str, summaries: Json) -> WaitingStep:
    summary = table(summaries, listed_under)
    step = table(entry, "step")
    interaction = table(step, "requestedInteraction")
    metadata = table(step, "metadata")
    tool_call = table(metadata, "toolCall")
    source = table(metadata, "sourceTrajectoryStepInfo")
    conversation = text(source, "cascadeId") or listed_under
    return WaitingStep(
        conversation=conversation,
        trajectory=text(source, "trajectoryId") or text(summary, "trajectoryId"),
        index=int(number(source or entry, "stepIndex")),
        content=jsonio.dumps([text(metadata, "executionId"), tool_call, interaction], sort=True),
        interaction=interaction,
        tool_call=tool_call,
        parent=text(table(table(summaries, conversation), "trajectoryMetadata"), "parentConversationId"),
        cwd=_first_workspace(summary),
    )


def _first_workspace(summary: Json) -> str:
    workspaces = tables(summary, "workspaces")
    return local_path(text(workspaces[0], "workspaceFolderAbsoluteUri")) if workspaces else ""


# Decoding


def read(step: WaitingStep, request_id: str) -> Ask:
    permission = table(step.interaction, "permission")
    resource = table(permission, "resource")
    permission_kind = text(resource, "action")
    target = text(resource, "target")
    arguments = jsonio.load_object(text(step.tool_call, "argumentsJson")) or {}
    about = {"permission": permission_kind, "target": target, "reason": text(permission, "actionDescription")}
    details = arguments | {name: value for name, value in about.items() if value}

    action: Action
    if not step.trajectory:
        action = Dialog()  # an answer must name the trajectory
    elif target:
        action = _permission_action(permission_kind, target, details)
    else:
        action = _questions(step) or Dialog()

    tool = text(step.tool_call, "name") or permission_kind or next(iter(step.interaction), "input needed")
    summary = _summary(action, target)
    return Ask(
        call=Call(id=request_id, tool=tool, fingerprint=request_id, summary=summary[:LONGEST_SUMMARY]),
        action=action,
        input=details,
        prompt=Prompt.RACING,
        cwd=local_path(text(arguments, "Cwd")) or step.cwd,
        subagent=step.conversation if step.parent else "",
        offers=frozenset({Offer.REASON} if target else ()),
        # A rule about a command says nothing of whatever else is asked for along with it.
        forced=isinstance(action, Shell) and permission_kind not in _COMMAND_PERMISSIONS,
        leaves_sandbox=permission_kind == _UNSANDBOXED or bool(arguments.get("BypassSandbox")),
    )


def _summary(action: Action, target: str) -> str:
    if isinstance(action, Shell):
        return action.command
    if isinstance(action, Questions):
        return action.questions[0].text
    if isinstance(action, Dialog):
        return ""
    return target


def _permission_action(kind: str, target: str, details: Json) -> Action:
    # The call's own line comes first, since the target may be only a part of what would run.
    command = text(details, "CommandLine")
    if not command and kind in _COMMAND_PERMISSIONS:
        command = target
    if command:
        reason = text(details, "reason")
        return Shell(command, reason, _without_values(details, command, reason, "command"))
    if kind.endswith("_url"):
        return Web(target, _without_values(details, target))
    path = local_path(target) or target
    if kind == "read_file":
        return Other(details, reads=(path,))
    if kind == "write_file":
        return Other(details, writes=(path,))
    return Other(details)


def _without_values(details: Json, *shown: str) -> Json:
    """The details that the card does not show already."""
    return {name: value for name, value in details.items() if value not in shown}


def _question_entries(step: WaitingStep) -> list[Json]:
    return tables(table(step.interaction, "askQuestion"), "questions")


def _questions(step: WaitingStep) -> Questions | None:
    questions = []
    for entry in _question_entries(step):
        options = tuple(Option(text(option, "text")) for option in tables(entry, "options"))
        # An answer names an option by its label, so the labels must differ.
        has_duplicates = len(set(options)) < len(options)
        if has_duplicates or not text(entry, "question"):
            return None
        multiple = entry.get("isMultiSelect") is True
        questions.append(Question(text(entry, "question"), options=options, multiple=multiple))
    return Questions(tuple(questions)) if questions else None


# Answering


def answer(step: WaitingStep, ask: Ask, decision: Decision) -> Json:
    interaction: dict[str, Any] = {"trajectoryId": step.trajectory, "stepIndex": step.index}
    if isinstance(ask.action, Questions):
        interaction["askQuestion"] = _questions_answer(step, decision)
    else:
        interaction["permission"] = _permission_answer(decision)
    return {"cascadeId": step.conversation, "interaction": interaction}


def _permission_answer(decision: Decision) -> Json:
    permission = {"allow": decision.allow, "scope": "PERMISSION_SCOPE_ONCE"}
    if decision.reason:
        permission["userDenyInstruction"] = decision.reason
    return permission


def _questions_answer(step: WaitingStep, decision: Decision) -> Json:
    if not decision.allow:
        return {"cancelled": True}
    pairs = zip(_question_entries(step), decision.answers, strict=True)
    return {"cancelled": False, "responses": [_response(entry, chosen) for entry, chosen in pairs]}


def _response(entry: Json, chosen: tuple[str, ...]) -> Json:
    option_ids = {text(option, "text"): text(option, "id") for option in tables(entry, "options")}
    return {
        "question": text(entry, "question"),
        "isMultiSelect": entry.get("isMultiSelect") is True,
        "options": tables(entry, "options"),
        "selectedOptionIds": [option_ids[choice] for choice in chosen if choice in option_ids],
        "writeInResponse": ", ".join(choice for choice in chosen if choice not in option_ids),
        "skipped": not chosen,
    }
