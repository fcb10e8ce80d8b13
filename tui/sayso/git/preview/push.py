"""What `git push` would send and drop, as far as the last fetch tells. The remote is never asked."""

from typing import NamedTuple

from sayso.core.text import one_line
from sayso.git.preview.commit import Commit
from sayso.git.preview.line import GitCommand, Unknown
from sayso.git.settings import Settings
from sayso.git.shadow import Shadow

_FORCE_FLAGS = "-f --force --force-with-lease"
_FLAGS = (
    f"{_FORCE_FLAGS} --force-if-includes -d --delete -u --set-upstream -q --quiet -v --verbose"
    " --no-verify --verify --atomic --progress --no-progress --porcelain --follow-tags --no-follow-tags"
)
_VALUE_OPTIONS = "-o --push-option"
_BRANCHES = "refs/heads/"
_MAX_REFSPECS = 4
_MAX_TITLES = 10
_MAX_TITLE_BYTES = 64 * 1024


class Commits(NamedTuple):
    """Some commits, of which the newest have titles."""

    total: int = 0
    titles: tuple[str, ...] = ()  # each is a short hash and a subject


class Push(NamedTuple):
    """What happens to one branch of a remote."""

    target: str  # such as origin/main
    sent: Commits = Commits()
    only_there: Commits = Commits()  # dropped if it is forced. Otherwise git refuses the push
    is_forced: bool = False
    is_new: bool = False
    deletes: bool = False
    sends_new_commit: bool = False  # one that the same line makes, and that `sent` leaves out
    sends_tags: bool = False


def preview(shadow: Shadow, command: GitCommand, commit: Commit | None) -> list[Push]:
    """`commit` is one that the line makes first. Raises Unknown."""
    arguments = command.arguments(_FLAGS, _VALUE_OPTIONS)
    settings = shadow.settings
    remote = arguments.first_operand() or _default_remote(settings, shadow.branch)
    _check_remote(settings, remote)
    refspecs = arguments.operands[1:]
    if arguments.has("-d --delete"):
        refspecs = tuple(f":{name}" for name in refspecs) or (":",)
    if len(refspecs) > _MAX_REFSPECS:
        raise Unknown("it names too many branches")
    sends_tags = arguments.has("--follow-tags") or settings.is_on("push.followtags")

    pushes = []
    for refspec in refspecs or [_default_refspec(settings, remote, shadow.branch)]:
        push = _push(shadow, remote, refspec.removeprefix("+"), commit)
        is_forced = refspec.startswith("+") or arguments.has(_FORCE_FLAGS)
        pushes.append(push._replace(is_forced=is_forced, sends_tags=sends_tags))
    return pushes


def titles(shadow: Shadow, *revisions: str) -> tuple[str, ...]:
    words = ["log", "-z", "--format=%h %s", f"--max-count={_MAX_TITLES}", *revisions, "--"]
    return tuple(shadow.git(*words, limit=_MAX_TITLE_BYTES).fields)


def _default_remote(settings: Settings, branch: str) -> str:
    return (
        settings.get(f"branch.{branch}.pushremote")
        or settings.get("remote.pushdefault")
        or settings.get(f"branch.{branch}.remote", "origin")
    )


def _check_remote(settings: Settings, remote: str) -> None:
    """The remote-tracking refs must stand for the place that is pushed to."""
    prefix = f"remote.{remote}"
    name = one_line(remote, 30)
    if f"{prefix}.url" not in settings:
        raise Unknown(f"{name} is not a remote of this repository")
    if len(settings.get_all(f"{prefix}.url")) > 1 or f"{prefix}.pushurl" in settings:
        raise Unknown(f"{name} pushes to another URL than it fetches from")
    if f"{prefix}.push" in settings or settings.is_on(f"{prefix}.mirror"):
        raise Unknown(f"the config of {name} says what to push")


def _default_refspec(settings: Settings, remote: str, branch: str) -> str:
    if not branch:
        raise Unknown("HEAD is on no branch")
    ref = _BRANCHES + branch
    mode = settings.get("push.default", "simple")
    upstream = settings.get(f"branch.{branch}.merge")
    is_upstreams_remote = remote == settings.get(f"branch.{branch}.remote", "origin")
    if mode == "current" or (mode == "simple" and not is_upstreams_remote):
        return f"{ref}:{ref}"
    if mode not in ("simple", "upstream") or not is_upstreams_remote:
        raise Unknown(f"push.default is {one_line(mode, 30)}")
    if not upstream and settings.is_on("push.autosetupremote"):
        return f"{ref}:{ref}"
    if not upstream:
        raise Unknown("the branch has no upstream")
    if mode == "simple" and upstream != ref:
        raise Unknown("the branch's upstream has another name")
    return f"{ref}:{upstream}"


def _push(shadow: Shadow, remote: str, refspec: str, commit: Commit | None) -> Push:
    source, _, destination = refspec.partition(":")
    branch = _destination_branch(shadow, source, destination)
    _check_is_tracked(shadow.settings, remote, branch)
    target = f"{remote}/{branch}"
    theirs = shadow.resolve(f"refs/remotes/{target}")
    if not source:
        if not theirs:
            raise Unknown(f"{one_line(target, 40)} has not been fetched")
        only_there = _commits(shadow, theirs, "--not", f"--exclude={target}", f"--remotes={remote}")
        return Push(target, only_there=only_there, deletes=True)

    ours = _revisions(shadow, source, commit)
    is_head = _source_branch(shadow, source) == shadow.branch
    push = Push(target, sends_new_commit=commit is not None and is_head)
    if not theirs:
        return push._replace(sent=_commits(shadow, *ours, "--not", f"--remotes={remote}"), is_new=True)
    return push._replace(
        sent=_commits(shadow, *ours, "--not", theirs), only_there=_commits(shadow, theirs, "--not", *ours)
    )


def _source_branch(shadow: Shadow, source: str) -> str:
    return shadow.branch if source in ("HEAD", "@") else source.removeprefix(_BRANCHES)


def _destination_branch(shadow: Shadow, source: str, destination: str) -> str:
    name = destination or _source_branch(shadow, source)
    is_other_ref = name.startswith("refs/") and not name.startswith(_BRANCHES)
    if not name or is_other_ref or "*" in name or shadow.resolve(f"refs/tags/{name}"):
        raise Unknown("it pushes something other than a branch")
    if source and not destination and name != shadow.branch and not shadow.resolve(_BRANCHES + name):
        raise Unknown(f"there is no branch {one_line(name, 40)}")
    is_named_alone = not destination and source not in ("HEAD", "@")
    if is_named_alone and shadow.settings.get("push.default") in ("upstream", "tracking"):
        name = shadow.settings.get(f"branch.{name}.merge", name)
    return name.removeprefix(_BRANCHES)


def _check_is_tracked(settings: Settings, remote: str, branch: str) -> None:
    """A clone of a single branch knows nothing of the others."""
    fetched = {refspec.removeprefix("+") for refspec in settings.get_all(f"remote.{remote}.fetch")}
    if not any(f"{_BRANCHES}{name}:refs/remotes/{remote}/{name}" in fetched for name in ("*", branch)):
        raise Unknown(f"{one_line(branch, 40)} is not fetched from {one_line(remote, 30)}")


def _revisions(shadow: Shadow, source: str, commit: Commit | None) -> list[str]:
    """The newest commits that are pushed and that exist already."""
    if commit and _source_branch(shadow, source) == shadow.branch:
        if commit.amends:
            return shadow.git("rev-parse", "HEAD^@").line.split()
        return [shadow.head] if shadow.head else []
    if commit and not shadow.resolve(_BRANCHES + source.removeprefix(_BRANCHES)):
        raise Unknown(f"the commit may change what {one_line(source, 40)} means")
    if found := shadow.resolve(source):
        return [found]
    raise Unknown(f"there is no commit {one_line(source, 40)}")


def _commits(shadow: Shadow, *revisions: str) -> Commits:
    if revisions[0] == "--not":
        return Commits()
    total = int(shadow.git("rev-list", "--count", *revisions, "--").line)
    return Commits(total, titles(shadow, *revisions) if total else ())
