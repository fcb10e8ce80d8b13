"""Repositories that real git makes, and looking at them as the hub does."""

import shutil
import subprocess
import time

import psutil

from sayso.git.preview.card import blocks_by
from sayso.git.shadow import shadow_of
from sayso.system.repository import find_working_tree

_SETTINGS = ("user.name=Ann", "user.email=ann@example.com", "protocol.file.allow=always")
_NO_HURRY = 120


def git(folder, *words, check=True):
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    done = subprocess.run(["git", "-C", folder, *options, *map(str, words)], capture_output=True)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.decode(errors="replace").strip()


def init(folder, *options):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", *options)
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def add_worktree(repository, folder):
    git(repository, "worktree", "add", "--detach", folder)
    return folder


def write(folder, files):
    """`files` maps each path to its text or its bytes."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="Change"):
    """Write the files, and commit all that has changed."""
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "-m", message)


def look(folder, work, *args):
    """The result of `work(shadow, *args)`."""
    with shadow_of(find_working_tree(str(folder)), time.monotonic() + _NO_HURRY) as shadow:
        return work(shadow, *args)


def card(line, folder):
    """The lines of each field that a card gets for a shell line, by label."""
    blocks = blocks_by(time.monotonic() + _NO_HURRY, line, str(folder))
    return {block.label: block.text.split("\n") for block in blocks}


def wrap_git(home, script):
    """Put a script ahead of git on PATH. It goes on to the real git unless it exits."""
    wrapper = home / "tmp" / "bin" / "git"
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n')
    wrapper.chmod(0o755)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
