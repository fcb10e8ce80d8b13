"""Temporary files are routine to delete and to write. The commands here are only ever parsed."""

from dataclasses import replace

import pytest

from sayso.policy.risk import command_risks


def labels(line, place):
    return [risk.label for risk in command_risks(line, place)]


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf /tmp/scratch",
        "rm -f /tmp/a.log /var/tmp/b.log",
        "rm -rf /tmp/scratch/*",
        "cd /tmp && rm -rf scratch",
        'folder=$(mktemp -d); rm -rf "$folder"',
        "find /tmp/scratch -name '*.o' -delete",
        "truncate -s 0 /tmp/a.log",
        "echo A=1 > /tmp/scratch/.env",
    ],
)
def test_a_throwaway_file_needs_no_label(line, place):
    assert labels(line, place) == []


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf /tmp",
        "rm -rf /tmp/*",
        "rm -rf /tmp/scratch build",
        "rm -rf /tmp/scratch/../../opt",
        'rm -rf "/tmp/$NAME"',
        "rm -rf /tmp/tmux-1000",
        "find /tmp -delete",
        "truncate -s 0 app.log",
    ],
)
def test_deleting_what_may_be_more_has_a_label(line, place):
    assert "delete" in labels(line, place)


@pytest.mark.parametrize("path", ["/tmp/clone", "/tmp/clone/src"])
def test_a_repository_in_a_temporary_folder_is_no_throwaway(path, place):
    place = replace(place, resolve=lambda name: name, exists=lambda name: name == "/tmp/clone/.git")
    assert labels(f"rm -rf {path}", place) == ["delete"]


def test_a_project_in_a_temporary_folder_is_no_throwaway(place):
    place = replace(place, cwd="/tmp/work/shop", project="/tmp/work/shop")
    assert labels("rm -rf /tmp/work", place) == ["delete"]
    assert labels("echo A=1 > .env", place) == ["secrets"]


@pytest.mark.parametrize("line", ["cat /tmp/scratch/.env", "cp .env /tmp/scratch/.env"])
def test_a_secret_that_is_read_has_a_label_wherever_it_goes(line, place):
    assert labels(line, place) == ["secrets"]
