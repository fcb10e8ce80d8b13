"""Finding programs by their command lines."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from sayso.system import process_scan
from tests.support.stand_in import stand_in
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("/usr/bin/copilot --resume", "copilot"),
        ("node /opt/bin/gemini -m flash", "gemini"),
        ("/usr/bin/node --max-old-space-size=8000 /opt/bundle/gemini.js", "gemini"),
        ("node --require /opt/gemini.js server.mjs", "server"),
        ("vim gemini", "vim"),
        ("node", "node"),
        ("", ""),
    ],
)
def test_a_command_line_names_its_program(line, name):
    assert process_scan.program(line.split()) == name


def pids(name):
    return [process.pid for process in process_scan.running(name)]


def test_a_process_is_found_once_it_has_become_the_program_and_until_it_ends(home):
    (home / "node").symlink_to(shutil.which("sh"))
    (home / "scripted-agent.js").write_text("read line")
    (home / "wrapper").symlink_to(shutil.which("sh"))
    command = [home / "wrapper", "-c", "read line; exec ./node scripted-agent.js"]
    with subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, bufsize=0) as child:
        until(lambda: pids("wrapper") == [child.pid])
        child.stdin.write(b"\n")
        until(lambda: pids("scripted-agent") == [child.pid])
        assert pids("wrapper") == []
    assert pids("scripted-agent") == []


def test_a_program_that_starts_itself_again_counts_once(home):
    (home / "relauncher").symlink_to(shutil.which("sh"))
    command = [home / "relauncher", "-c", "./relauncher -c 'echo $$; read line'; true"]
    with subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as outer:
        inner = int(outer.stdout.readline())
        until(lambda: pids("relauncher") == [inner])
        assert process_scan.hook_caller_by_command_line(inner, "relauncher").pid == inner


def test_a_launcher_does_not_take_the_place_of_its_child_that_has_died(home):
    (home / "lingerer").symlink_to(shutil.which("sh"))
    command = [home / "lingerer", "-c", "./lingerer -c 'echo $$; read line'; echo alone; read line"]
    with subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as outer:
        inner = int(outer.stdout.readline())
        until(lambda: pids("lingerer") == [inner])
        os.kill(inner, signal.SIGKILL)
        assert outer.stdout.readline() == b"alone\n"
        assert pids("lingerer") == []


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere agents start commands without forking")
def test_a_fork_on_its_way_to_running_a_command_does_not_take_the_programs_place(home):
    (home / "forker").symlink_to(shutil.which("sh"))
    (home / "latecomer").symlink_to(shutil.which("cat"))
    command = [home / "forker", "-c", "(echo forked; read line); true"]
    with stand_in(command, stdout=subprocess.PIPE) as forker:
        forker.stdout.readline()
        with stand_in([home / "latecomer"]):
            until(lambda: pids("latecomer"))  # so a scan has seen the fork
            assert pids("forker") == [forker.pid]
