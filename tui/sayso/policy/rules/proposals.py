"""The rules to offer when the user picks "always allow"."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from sayso.policy.paths import is_within
from sayso.policy.rules.choices import Choice, Proposal, Row
from sayso.policy.rules.coverage import Coverage, line_of
from sayso.policy.rules.decision import decide, indexed
from sayso.policy.rules.denial import possibly_denying_rule, script_to_check
from sayso.policy.rules.line import Line, read_line
from sayso.policy.rules.line_rows import action_of, line_rows, prefix_of
from sayso.policy.rules.model import Query, Rule
from sayso.policy.rules.validation import check
from sayso.policy.rules.workspace import Workspace

_ANY_PROJECT = "/project"


def offer(rules: Iterable[Rule], call: Query, now: float) -> list[Row]:
    """A row for each part that has no rule. Any choice from each, taken together, allows this very call."""
    if call.risky or not call.may_allow:
        return []
    index = indexed(rules)
    script = script_to_check(index, call)
    if not script.complete or possibly_denying_rule(index, call, script, now):
        return []
    if call.command is None:
        rows = _tool_rows(call)
    else:
        coverage = Coverage(index, call, now)
        rows = line_rows(coverage, call, is_first=not _has_grant(index, coverage))
    if not all(_is_valid(proposal) for proposal in _defaults(rows)):
        return []
    return [_without_invalid_choices(row) for row in rows]


def default_grant(rules: Iterable[Rule], call: Query, now: float) -> list[Rule]:
    """What `a` and `y` save."""
    return [to_rule(proposal, call) for proposal in _defaults(offer(rules, call, now))]


def to_rule(proposal: Proposal, call: Query) -> Rule:
    """For the call's repository, with no end."""
    return Rule(
        id="",
        effect="allow",
        match=proposal.match,
        pattern=proposal.pattern,
        project=call.project or call.cwd,
        worktrees=call.repository is not None,
        sandbox="leave" if call.leaves_sandbox else "stay",
        visits=proposal.visits,
    )


def propose(call: Query) -> list[Proposal]:
    """The rules that would each allow the call alone, narrowest first."""
    if call.command is None:
        proposals = [choice.proposals[0] for row in _tool_rows(call) for choice in row.choices]
    else:
        proposals = _line_proposals(call.command, line_of(call))
    return [
        proposal
        for proposal in proposals
        if _is_valid(proposal) and decide([to_rule(proposal, call)], call, now=0)
    ]


def action_pattern(command: str) -> str:
    """The pattern of the `action` rule that covers this example. Raises ValueError."""
    line = read_line(command, _ANY_PROJECT, Workspace.without_disk(_ANY_PROJECT))
    if len(line.parts) != 1:
        raise ValueError(line.doubt or "an action is one command")
    part = line.parts[0]
    if part.doubt or part.signature is None:
        raise ValueError(f"only an exact rule can cover this command, as {part.doubt or part.why_exact}")
    return action_of(part).pattern


def _line_proposals(text: str, line: Line) -> list[Proposal]:
    if not line.parts or line.may_run_temporary_file:
        return []
    exact = Proposal("command", text.strip())
    prefix = prefix_of(line.parts[0])
    return [exact, prefix] if prefix else [exact]


def _defaults(rows: Sequence[Row]) -> list[Proposal]:
    return [proposal for row in rows for proposal in row.choices[row.default].proposals]


def _is_valid(proposal: Proposal) -> bool:
    try:
        check(proposal.match, proposal.pattern, "allow", is_grant=True)
    except ValueError:
        return False
    return True


def _without_invalid_choices(row: Row) -> Row:
    choices = tuple(choice for choice in row.choices if all(map(_is_valid, choice.proposals)))
    return Row(choices, choices.index(row.choices[row.default]))


def _has_grant(rules: Iterable[Rule], coverage: Coverage) -> bool:
    """For shell lines in this project, whether or not it is for leaving the sandbox."""
    inside_sandbox = coverage.inside_sandbox()
    grants = (rule for rule in rules if rule.sandbox is not None and rule.match not in ("tool", "path"))
    return any(rule.project and inside_sandbox.is_usable(rule) for rule in grants)


def _tool_rows(call: Query) -> list[Row]:
    if not call.paths:
        return [Row((Choice((Proposal("tool", call.tool),)),), 0)]
    if not all(path.startswith("/") for path in call.paths):
        return []
    patterns = [call.paths[0]] if len(set(call.paths)) == 1 else []
    folder = posixpath.commonpath([posixpath.dirname(path) for path in call.paths])
    # A folder above the project is too much to offer.
    is_above_project = folder != call.cwd and is_within(call.cwd, folder)
    if not is_above_project and folder != "/":
        patterns.append(folder)
    # A `*` or `?` in a name would act as a glob.
    choices = [
        Choice((Proposal("path", pattern),)) for pattern in patterns if not re.search(r"[*?]", pattern)
    ]
    return [Row(tuple(choices), 0)] if choices else []
