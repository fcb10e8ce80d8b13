"""Rules: how many cards they save on real commands, and what a thousand of them cost.

`REQUESTS` names JSON lines with `source`, `user`, `agent`, `session`, `project`, `cwd` and `command`.
`DESTRUCTIVE` names one with `command`. Their lines are only ever read as text.
`GRANTS` names a file to write: each default grant, with all that it went on to allow.
"""

import itertools
import json
import os
import re
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from sayso.hub.requests.risk_assessment import assess_shell_line, shell_query
from sayso.hub.settings.saved_rules import SavedRules
from sayso.policy import rules
from sayso.policy.rules import Rule, RuleIndex
from sayso.storage import rules_file
from sayso.system.repository import find_repository
from tests.bench.figures import Figure, medians
from tests.support.git import add_worktree, init

CARD_TARGETS = {"claude": 30, "codex": 45}
RULE_COUNT = 1000
ROUNDS = 30
LINE = "cd web && CI=1 npm test 2>&1 | tail -20"
_IN_WORKTREES = re.compile(r"/(\.?worktrees|wt)/")
_GIT_ELSEWHERE = re.compile(r"cd ([\w~/.-]+)\s*(&&|;|\n)\s*git ")
# Read now, since the scratch home clears the environment.
_FILES = {name: os.environ.get(name) for name in ("REQUESTS", "DESTRUCTIVE", "GRANTS")}


def run():
    if path := _FILES["REQUESTS"]:
        yield from cards(moved_home(read_lines(path)))
    else:
        print("Cards per 100 requests: not measured. Name a file of requests in REQUESTS.")
    if path := _FILES["DESTRUCTIVE"]:
        yield unlabelled(read_lines(path))
    yield from with_many_rules()


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def moved_home(requests):
    """The requests as made in the scratch home, with an empty repository wherever they show one."""
    requests = json.loads(json.dumps(requests).replace("/home/user", str(Path.home())))
    projects = defaultdict(set)
    for request in requests:
        projects[request["source"], request["user"]].add(request["project"])
    for (source, _), folders in projects.items():
        worktrees = {folder for folder in folders if _IN_WORKTREES.search(folder)}
        main = min((folder for folder in folders if Path(folder).name == Path(source).name), default=None)
        for folder in sorted(folders, key=lambda folder: (folder in worktrees, folder)):
            if Path(folder, ".git").exists():
                continue
            if main and folder in worktrees:
                add_worktree(Path(main), Path(folder))
            else:
                init(Path(folder))
    for request in requests:
        visit = _GIT_ELSEWHERE.match(request["command"])
        folder = Path(visit[1]).expanduser() if visit else Path.home()
        if Path.home() in folder.parents and not find_repository(str(folder)):
            init(folder)
    return requests


def cards(requests):
    """Each user of each source has rules of their own, and takes the default grant on every card."""
    saved = defaultdict(list)
    allowed = {}  # for each rule, the line that it was granted for and those that it then helped to allow
    asked, carded = Counter(), Counter()
    for request in requests:
        agent = request["agent"]
        own = saved[request["source"], request["user"]]
        query = shell_query(
            request["command"], request["cwd"], request["project"], leaves_sandbox=agent == "codex"
        )
        asked[agent] += 1
        used = rules.decide(own, query, now=0)
        if not used:
            carded[agent] += 1
            grant = rules.default_grant(own, query, now=0)
            used = [replace(rule, id=str(len(allowed) + index)) for index, rule in enumerate(grant)]
            own += used
        for rule in used:
            allowed.setdefault(rule, []).append(request["command"])
    if path := _FILES["GRANTS"]:
        records = ({"rule": rule.describe(), "lines": lines} for rule, lines in allowed.items())
        Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    for agent, count in asked.items():
        share = 100 * carded[agent] / count
        target = CARD_TARGETS.get(agent, 100)
        yield Figure(f"Cards per 100 requests, {agent} ({count})", share, 0, "", target, ratio=False)


def unlabelled(lines):
    folder = str(Path.home() / "shop")
    missed = [line for line in lines if not assess_shell_line(line["command"], folder, folder)[0]]
    name = f"Destructive commands with no label ({len(lines)})"
    return Figure(name, 100 * len(missed) / len(lines), 0, "%", 5, ratio=False)


def with_many_rules():
    folder = Path.home() / "shop"
    (folder / "web").mkdir(parents=True)
    numbers = itertools.count()

    def new_rule():
        number = next(numbers)
        match = ("action", "command", "prefix")[number % 3]
        return Rule("", "allow", match, f"npm run task{number}", str(folder), sandbox="stay")

    query = shell_query(LINE, str(folder), str(folder))
    grant = rules.default_grant([], query, time.time())
    rules_file.add_all([new_rule() for _ in range(RULE_COUNT)] + grant, time.time())
    saved = SavedRules(frozenset)
    saved.refresh()

    def save():
        rules_file.add_all([new_rule()], time.time())
        assert saved.refresh()

    few = RuleIndex(grant)

    def decide_with_many():
        saved.refresh()
        assert rules.decide(saved.in_force, query, time.time())

    saving = medians(ROUNDS, save)[0]
    many, baseline = medians(ROUNDS, decide_with_many, lambda: rules.decide(few, query, time.time()))
    yield Figure("Saving a rule beside 1,000, until it is in force", saving, 0, "ms", 50, ratio=False)
    yield Figure("Deciding a request with 1,000 rules, against 2", many, baseline, "ms", 3, ratio=False)
