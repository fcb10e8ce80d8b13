"""The commands in this file are only ever parsed."""

from dataclasses import replace

import pytest

from sayso.policy.rules import Query, Rule, check, decide, propose


def allow(pattern, match="prefix", **scope):
    return Rule(pattern, "allow", match, pattern, **scope)


def deny(pattern, match="prefix", **scope):
    return Rule(pattern, "deny", match, pattern, **scope)


def shell(command, cwd="/shop"):
    return Query("Shell", "s1", cwd, command=command, paths=(), risky=False, may_allow=True)


def edit(*paths):
    return Query("Edit", "s1", "/shop", command=None, paths=paths, risky=False, may_allow=True)


def proposed(call):
    return [(proposal.match, proposal.pattern) for proposal in propose(call)]


def deciding_ids(call, *rules):
    return [rule.id for rule in decide(rules, call, now=100)]


@pytest.mark.parametrize(
    "line",
    [
        "git status",
        "  git   'status' -s\n",
        'git status "a b" c\\ d "e\\|f" HEAD~1 日本語',
        "git status 2>&1",
        "git status >/dev/null 2> /dev/null; git status;",
        "git status \\\n  --short &&\n  git status",
        "git status '$(x); `y` > z'",
    ],
)
def test_a_prefix_allows(line):
    assert deciding_ids(shell(line), allow("git status")) == ["git status"]


@pytest.mark.parametrize(
    "line",
    ["", "git", "git statusx", "git 'status x'", "./git status", "git -c a=b status", "git status; rm x"],
)
def test_a_prefix_is_whole_words_of_every_command(line):
    assert deciding_ids(shell(line), allow("git status")) == []


@pytest.mark.parametrize(
    "line",
    [
        "uv run env A=1 ls",
        "export PATH=.; ls",
        "printf -v PATH .; ls",
        "printf %n PATH; ls",
        "printf -- %n PATH; ls",
        "test -v 'a[$(x)]'",
        "command eval ls",
        "hash -p ./x ls; ls",
        "ls $(x)",
        'ls "`x`"',
        "ls $A",
        "ls a=~",
        "~ ls",
        "ls {a,b}",
        "ls =x",
        "ls > out",
        "ls >/dev/nullx",
        "ls >&out",
        "ls &>/dev/null x",
        "ls <<E\nE",
        "ls &",
        "(ls)",
        "ls # x",
        "ls 'a",
        "ls &&",
        "ls\rx",
        "ls\u00a0x",
        "bash -c 'ls > out'",
        "echo x | sh",
        "env -C /other ls",
        "ls " + "a" * 20_000,
    ],
    ids=lambda line: ascii(line[:40]),
)
def test_no_allow_rule_passes_what_is_not_plain(line):
    rules = allow("Shell", "tool"), allow(line, "command"), allow(line.split()[0])
    assert deciding_ids(shell(line), *rules) == []
    assert propose(shell(line)) == []


@pytest.mark.parametrize("line", ["GIT_PAGER=evil git status", "env GIT_PAGER=evil git status", "git *"])
def test_only_a_rule_that_shows_it_passes_an_assignment_or_a_bare_wildcard(line):
    others = allow("Shell", "tool"), allow("git"), allow("env"), allow("git status", "action")
    assert deciding_ids(shell(line), *others) == []
    assert deciding_ids(shell(line), allow(line, "command")) == [line]
    assert proposed(shell(line)) == [("command", line)]
    with pytest.raises(ValueError, match="never match"):
        check("command", line, "allow")


def test_rules_cover_a_line_together():
    rules = allow("git log"), allow("head -5", "command"), allow("unused")
    assert deciding_ids(shell("git log | head  -5 && git log"), *rules) == ["git log", "head -5"]
    assert deciding_ids(shell("git log | head -5 x"), *rules) == []


def test_an_exact_rule_may_be_a_whole_line():
    rule = allow("make && make test", "command")
    assert deciding_ids(shell("make && make test"), rule)
    assert not deciding_ids(shell("make test"), rule)


@pytest.mark.parametrize(
    ("line", "prefixes", "allowed"),
    [
        ("find . -name a", ["find"], True),
        ("find . -exec evil {} +", ["find"], False),
        ("find . -exec wc {} +", ["find", "wc"], True),
        ("find . -exec wc {} + -exec evil {} +", ["find . -exec wc"], False),
        ("timeout 60 npm test -- a", ["timeout 60 npm test"], True),
        ("timeout 60 npm test", ["npm test"], True),
        ("timeout -s KILL 60 npm test", ["npm test"], False),
        ("nice npm test", ["npm test"], False),
        ("timeout 60 evil", ["timeout"], False),
        ("bash -c 'ls; evil'", ["bash", "ls"], False),
        ("uv run pytest", ["uv run"], True),
        ("python -m pytest", ["python"], True),
    ],
)
def test_what_a_wrapper_runs_must_be_covered_too(line, prefixes, allowed):
    assert bool(deciding_ids(shell(line), *map(allow, prefixes))) == allowed


@pytest.mark.parametrize("change", [{"risky": True}, {"may_allow": False}])
def test_some_calls_can_be_denied_but_never_allowed(change):
    call = replace(shell("ls"), **change)
    assert deciding_ids(call, allow("ls"), allow("Shell", "tool")) == []
    assert deciding_ids(call, deny("ls")) == ["ls"]
    assert propose(call) == []


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "ls && /usr/bin/git 'push' origin > log",
        "A=1 env B=2 timeout 5 git push",
        "echo $(git push)",
        "bash -c 'git -C other push'",
        "cat <<E\n`git push`\nE",
    ],
)
def test_deny_wins_and_finds_a_nested_command(line):
    assert deciding_ids(shell(line), allow("Shell", "tool"), deny("git push")) == ["git push"]


@pytest.mark.parametrize("line", ["echo git push", "git pushx", "git commit -m 'git push'", "git log push"])
def test_deny_does_not_search_text(line):
    assert deciding_ids(shell(line), deny("git push")) == []


def test_an_exact_deny_takes_no_more_words():
    assert deciding_ids(shell("nohup make  clean"), deny("make clean", "command"))
    assert not deciding_ids(shell("make clean all"), deny("make clean", "command"))
    assert deciding_ids(shell("ls > $A"), deny("ls > $A", "command"))
    assert deciding_ids(shell("'!' ls"), deny("'!' ls", "command"))


def test_a_line_too_long_for_deny_rules_is_not_allowed():
    assert deciding_ids(shell("ls;" * 3000 + "git push"), allow("Shell", "tool"), deny("git push")) == []


@pytest.mark.parametrize("make", [allow, deny])
@pytest.mark.parametrize(
    ("scope", "applies"),
    [
        ({"project": "/shop"}, True),
        ({"project": "/"}, True),
        ({"project": "/sho"}, False),
        ({"project": "/shop/web/src"}, False),
        ({"session": "s1"}, True),
        ({"session": "s2"}, False),
        ({"expires": 101}, True),
        ({"expires": 100}, False),
    ],
)
def test_a_rule_applies_only_in_its_project_session_and_time(make, scope, applies):
    assert bool(deciding_ids(shell("ls", "/shop/web"), make("ls", **scope))) == applies


@pytest.mark.parametrize(
    ("moves", "allowed"),
    [
        ("cd web", True),
        ("cd /shop/web", True),
        ("cd /other", False),
        ("cd ..", False),
        ("cd", False),
        ("cd -", False),
        ("cd missing; cd ..", False),
        ("command cd /other", False),
        ("pushd /other", False),
    ],
)
def test_a_project_rule_stops_applying_once_the_line_may_have_left_the_project(moves, allowed):
    call = shell(f"{moves}; make")
    assert bool(deciding_ids(call, allow("cd"), allow("make", project="/shop"))) == allowed
    assert bool(deciding_ids(call, allow("Shell", "tool", project="/shop"))) == allowed
    assert bool(deciding_ids(call, allow("make", project="/shop"))) == allowed


def test_a_project_deny_applies_to_a_line_that_enters_the_project():
    assert deciding_ids(shell("cd /shop && make", "/other"), deny("make", project="/shop"))


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("/shop/a.py", "/shop/a.py", True),
        ("/shop/docs/", "/shop/docs/a/b.md", True),
        ("/shop/docs", "/shop/docs2/a", False),
        ("/shop/docs", "/shop/docs/../a", False),
        ("/shop/*.md", "/shop/a.md", True),
        ("/shop/*.md", "/shop/docs/a.md", False),
        ("/shop/**/*.md", "/shop/a.md", True),
        ("/**/*.md", "/shop/docs/a.md", True),
        ("/shop/[id].tsx", "/shop/[id].tsx", True),
        ("/shop/[id].tsx", "/shop/i.tsx", False),
    ],
)
def test_path_patterns(pattern, path, matches):
    assert bool(deciding_ids(edit(path), allow(pattern, "path"))) == matches


def test_allow_needs_every_path_and_deny_any():
    call = edit("/shop/a", "/shop/b")
    assert deciding_ids(call, allow("/shop/a", "path")) == []
    assert deciding_ids(call, allow("/shop/a", "path"), allow("/shop/b", "path")) == ["/shop/a", "/shop/b"]
    assert deciding_ids(call, allow("Edit", "tool"), deny("/shop/b", "path")) == ["/shop/b"]


def test_a_path_rule_allows_no_command_and_no_call_without_paths():
    assert deciding_ids(replace(shell("ls"), paths=("/shop/a",)), allow("/shop", "path")) == []
    assert deciding_ids(edit(), allow("/", "path")) == []


def test_a_tool_rule_is_for_that_tool():
    assert deciding_ids(edit(), allow("Edit", "tool"), deny("Write", "tool")) == ["Edit"]


@pytest.mark.parametrize(
    ("line", "prefix"),
    [
        ("git status -s", "git status"),
        ("npm run test -- a", "npm run test"),
        ("gh pr view 3", "gh pr view"),
        ("ls -la", "ls"),
        ("python3 -m pytest -q", "python3 -m pytest"),
        ("python 'my tool.py' a", "python 'my tool.py'"),
        ("uv run pytest -q", "uv run pytest"),
        ("npx tsc --noEmit", "npx tsc"),
        ("uv run python -c 1", None),
        ("python -c 1", None),
        ("python3.12", None),
        ("bash -c ls", None),
        ("timeout 5 ls", "ls"),
        ("git status --no-such-option", "git status"),
        ("gcloud compute instances list", "gcloud compute instances list"),
        ("git stash drop", "git stash drop"),
        ("mytool sync all", "mytool sync"),
        ("mytool -v", "mytool"),
        ("mytool -v sync", None),
        ("git stash", None),
        ("docker run -it web", None),
        ("make", None),
        ("npx", None),
        ("sed -n 1p a", None),
        ("git -C a status", None),
        ("npm run", None),
        ("rm a", None),
        ("git log | head", None),
    ],
)
def test_proposals_for_a_command(line, prefix):
    expected = [("command", line)]
    if prefix:
        expected.append(("prefix", prefix))
    assert proposed(shell(line)) == expected


@pytest.mark.parametrize(
    ("paths", "choices"),
    [
        ((), [("tool", "Edit")]),
        (("/shop/src/a",), [("path", "/shop/src/a"), ("path", "/shop/src")]),
        (("/shop/src/a", "/shop/b"), [("path", "/shop")]),
        (("/shop/*",), [("path", "/shop")]),
        (("/shop/a", "/other/b"), []),
    ],
)
def test_proposals_for_other_tools(paths, choices):
    assert proposed(edit(*paths)) == choices


@pytest.mark.parametrize(
    ("match", "pattern", "effect", "cause"),
    [
        ("prefix", " ", "deny", "empty"),
        ("prefix", "git\u00a0push", "deny", "00A0"),
        ("prefix", "git *", "deny", "no wildcard"),
        ("prefix", "a && b", "allow", "one command"),
        ("prefix", "export", "allow", "never match"),
        ("prefix", "A=1 make", "deny", "variable"),
        ("command", "ls > a", "allow", "never match"),
        ("path", "src", "allow", "absolute"),
        ("action", "npm test", "deny", "only an allow rule"),
        ("set", "everything", "allow", "one of read"),
        ("tool", "mcp__*", "deny", "exact name"),
    ],
)
def test_check_names_the_cause(match, pattern, effect, cause):
    with pytest.raises(ValueError, match=cause):
        check(match, pattern, effect)


def test_a_rule_describes_itself():
    assert allow("git status", project="/shop").describe() == 'allow commands that start with "git status"'
