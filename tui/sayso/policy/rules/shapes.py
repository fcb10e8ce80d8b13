"""Arguments that a rule shows by their shape, such as a site for any of its pages."""

import re
from typing import NamedTuple

from sayso.policy.programs import Argument, Invocation, Role
from sayso.policy.risk.forges import is_comment
from sayso.policy.shell.model import Argv

_GITHUB_ENDPOINT = re.compile(r"/?(?P<repository>repos/[\w.{}-]+/[\w.{}-]+)/(?!.*(\.\.|%)).+")
_GITHUB_NOT_GET = "-X --method -f -F --field --raw-field --input -H --header"
# A server on this machine or network may act on a GET, and so may any that is given a query.
_PUBLIC_PAGE = re.compile(
    r"(?P<site>https://(?:[a-z0-9-]+\.)+(?!(?:local|localhost|internal|lan|test)\b)[a-z]+)(?:/[\w./@+~:,-]*)?"
)
_PLAIN_REF = re.compile(r"\w[\w./-]*")
_TOPIC_BRANCH = re.compile(r"[\w-]+[/-][\w./-]+")
# Tags, and branches that people share or deploy from.
_NOT_A_TOPIC = re.compile(
    r"(main|master|trunk|develop|release|stable|prod|stag|live|deploy|env|gh-pages|refs/|heads/|tags/).*"
    r"|.*[/-](main|master|release|stable|prod|production|staging|latest)|(.*[/@-])?v\d+.*|(.*[/@-])?\d+\.\d+.*",
    re.IGNORECASE,
)


class Shape(NamedTuple):
    """What a rule shows in an argument's place."""

    words: Argv
    meaning: str  # what that leaves open, in words


def shape_of(invocation: Invocation, argument: Argument) -> Shape | None:
    """None if the rule must show the argument itself."""
    if invocation.name == "gh" and invocation.with_role(Role.ACTION) == ["api"]:
        return _github_shape(invocation, argument)
    if argument.role is not Role.OPERAND:
        return None
    kind = invocation.action.operands
    if kind == "urls" and (page := _PUBLIC_PAGE.fullmatch(argument.value)):
        return Shape((f"{page['site']}/*",), "any page of that site, with no query")
    is_remote = argument == next(each for each in invocation.arguments if each.role is Role.OPERAND)
    if is_remote:
        return None
    if kind == "refs" and _PLAIN_REF.fullmatch(argument.value):
        return Shape(("BRANCH",), "any branch or tag of that remote")
    if kind == "topics" and _is_topic_branch(argument.value):
        return Shape(("TOPIC-BRANCH",), "any branch named like fix/login, but not main, release/… or a tag")
    return None


def _is_topic_branch(name: str) -> bool:
    return _TOPIC_BRANCH.fullmatch(name) is not None and _NOT_A_TOPIC.fullmatch(name) is None


def _github_shape(invocation: Invocation, argument: Argument) -> Shape | None:
    if argument.role is Role.OPERAND and not invocation.has(_GITHUB_NOT_GET):
        endpoint = _GITHUB_ENDPOINT.fullmatch(argument.value)
        return Shape((f"{endpoint['repository']}/*",), "any GET request below that") if endpoint else None
    if not is_comment(invocation):
        return None
    meaning = "any number, and any text for the comment"
    if argument.role is Role.OPERAND:
        return Shape((re.sub(r"(?<=/)\d+(?=/(comments|replies)\b)", "N", argument.value),), meaning)
    # `-F` would read a file for a value that starts with `@`.
    if argument.name in ("-f", "--raw-field") and argument.value.startswith("body="):
        return Shape(("-f", "body=TEXT"), meaning)
    return None
