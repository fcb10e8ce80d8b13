"""The table of programs agrees with itself."""

import tomllib
from collections import Counter
from importlib import resources

from sayso.policy.programs import Role, find_program, read_invocation, table
from sayso.policy.programs.table import all_programs

HARMLESS_ROLES = (Role.FLAG, Role.TEXT, Role.PATTERN, Role.NAMED, Role.READS, Role.WRITES, Role.FOLDER)
OPTION_ROLES = (*HARMLESS_ROLES, Role.RUNS, Role.ELSEWHERE, Role.SETTING, Role.SWITCH)

# Each makes a command more careful or less so. Left open, a grant for one form would cover the other.
DECISIVE_OPTIONS = """--dry-run --dryrun --check --diff --fix --write --in-place --force --global --yes
    --delete --hard --update --update-snapshots --noEmit --no-verify --no-run --collect-only
    --ignore-scripts --prod --exec"""
GIT_VIEWERS = "diff|log|show|rev-list|shortlog|diff-tree|range-diff|whatchanged"
# (program, action, option): why it is harmless there.
EXCEPTIONS = {
    ("glab", "mr|issue create|new", "--yes"): "It only skips a question that needs a terminal.",
    ("git", "add", "--update"): "It adds no more than `git add .` does.",
    ("git", GIT_VIEWERS, "--check"): "With or without it, they only print.",
    ("pulumi", "preview", "--diff"): "With or without it, it only prints.",
    ("rm", "", "--force"): "Only temporary files are left open.",
}


def files():
    found = [file for file in resources.files(table).iterdir() if file.name.endswith(".toml")]
    return [tomllib.loads(file.read_text("utf-8")) for file in found]


def entries():
    """Each program under its first name, and each of its actions."""
    for name in (name for file in files() for name in file):
        program = all_programs()[name]
        yield name, "", program
        for key, action in program.actions.items():
            yield name, key, action


def options(entry, roles):
    return [option for role in roles for option in getattr(entry, role.value).split()]


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


def test_no_name_stands_twice():
    names = []
    for file in files():
        for name, entry in file.items():
            names += [name, *entry.get("names", "").split()]
    assert len(names) > 100
    assert repeated(names) == []


def test_no_option_has_two_roles_in_one_entry():
    found = {(name, key): repeated(options(entry, OPTION_ROLES)) for name, key, entry in entries()}
    assert {place: twice for place, twice in found.items() if twice} == {}


def test_options_are_listed_by_their_names_alone():
    wrong = [
        (name, key, option)
        for name, key, entry in entries()
        for option in options(entry, OPTION_ROLES)
        if not option.startswith("-") or "=" in option
    ]
    assert wrong == []


def test_no_decisive_option_is_left_open():
    left_open = {
        (name, key, option)
        for name, key, entry in entries()
        for option in options(entry, HARMLESS_ROLES)
        if option in DECISIVE_OPTIONS.split()
    }
    assert left_open == set(EXCEPTIONS)


def test_choices_are_given_only_for_options_with_a_value_that_a_rule_shows():
    wrong = []
    for name, key, entry in entries():
        shown = (Role.RUNS, Role.ELSEWHERE, Role.SETTING)
        known = options(entry, shown) + options(all_programs()[name], shown)
        wrong += [(name, key, option) for option in entry.choices if option not in known]
    assert wrong == []


def test_only_what_prints_its_words_takes_any_text_in_a_set_for_files():
    """Rules read none of their words, not even the options."""
    found = {name for name, _, entry in entries() if entry.is_file_tool and entry.operands == "text"}
    assert found == {"echo", "command"}


def test_no_action_is_hidden_by_an_earlier_one():
    hidden = []
    for name, key, action in entries():
        words = [word.split("|")[0].replace("*", "x") for word in key.split()]
        if words and not key.startswith("-") and read_invocation(name, words).action is not action:
            hidden.append((name, key))
    assert hidden == []


def test_a_version_after_a_name_is_ignored():
    assert find_program("python3.12") is find_program("python") is not None
    assert find_program("python-tool") is None
