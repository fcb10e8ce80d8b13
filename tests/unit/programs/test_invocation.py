"""Words are read as their program reads them. The commands in this file are only ever parsed."""

import shlex

import pytest

from sayso.policy.programs import Role, read_invocation


def read(line):
    name, *words = shlex.split(line)
    return read_invocation(name, words)


def roles(line):
    return "; ".join(f"{argument.role.value} {' '.join(argument.words)}" for argument in read(line).arguments)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pytest -k slow tests", "text -k slow; operand tests"),
        ("pytest --tb=short tests", "text --tb=short; operand tests"),
        ("pytest --cov tests", "flags --cov; operand tests"),
        ("pytest --cov=shop", "flags --cov=shop"),
        ("pytest -k", "unknown -k"),
        ("pytest --new-option value", "unknown --new-option; operand value"),
        ("pytest -", "operand -"),
        ("mvn -Dtest=CartTest -Dother=1", "flags -Dtest=CartTest; unknown -Dother=1"),
        ("mvn -Dtest install", "flags -Dtest; operand install"),
    ],
)
def test_an_option_takes_a_value_only_if_the_table_says_so(line, expected):
    assert roles(line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pytest -xvs", "flags -x; flags -v; flags -s"),
        ("pytest -xk slow", "flags -x; text -k slow"),
        ("pytest -xkslow", "flags -x; text -kslow"),
        ("pytest -xpplugin", "flags -x; runs -pplugin"),
        ("pytest -xZv", "flags -x; unknown -Zv"),
        ("make -j8 all", "flags -j8; operand all"),
        ("go test -count=1", "action test; text -count=1"),
        ("jest -tu", "unknown -tu"),
    ],
)
def test_letters_are_joined_only_where_the_program_joins_them(line, expected):
    assert roles(line) == expected


@pytest.mark.parametrize(
    ("line", "words", "is_known"),
    [
        ("npm test src", ["test"], True),
        ("npm --prefix test run build", ["run", "build"], True),
        ("npm run test:unit src", ["run", "test:unit"], True),
        ("npm run --silent build", ["run", "build"], True),
        ("npm run 'test deploy'", ["run"], False),
        ("npm frobnicate all", ["frobnicate"], False),
        ("uv pip install httpx", ["pip", "install"], True),
        ("vitest run src", ["run"], True),
        ("vitest src", [], True),
        ("frobnicate all", [], False),
    ],
)
def test_the_action_is_the_longest_that_the_table_has(line, words, is_known):
    invocation = read(line)
    assert (invocation.with_role(Role.ACTION), invocation.is_known) == (words, is_known)


def test_two_dashes_end_the_options_unless_they_are_forwarded():
    assert roles("cargo run -- -q") == "action run; dashes --; operand -q"
    assert roles("cargo test -- --skip slow") == "action test; dashes --; text --skip slow"


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("npx -y vitest run -t cart", "vitest run -t cart"),
        ("npx --package typescript tsc -p .", "tsc -p ."),
        ("uv run --with httpx pytest -q", "pytest -q"),
        ("mise exec -- go test -v", "go test -v"),
        ("pnpm --silent vitest --silent", "vitest --silent"),
        ("pnpm start", ""),
    ],
)
def test_a_runner_gives_the_command_that_it_runs_whole(line, command):
    assert read(line).command == tuple(command.split())


def test_values_are_found_under_any_of_their_names():
    invocation = read("cargo test -p core --package=cli --release")
    assert invocation.values("-p --package") == ["core", "cli"]
    assert invocation.has("-r --release")
    assert not invocation.has("--workspace")
