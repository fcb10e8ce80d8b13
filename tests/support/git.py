"""Repositories that real git makes."""

import subprocess

_SETTINGS = ("user.name=Ann", "user.email=ann@example.com", "protocol.file.allow=always")


def git(folder, *words):
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    subprocess.run(["git", "-C", folder, *options, *map(str, words)], check=True, capture_output=True)


def init(folder, *options):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", *options)
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def add_worktree(repository, folder):
    git(repository, "worktree", "add", "--detach", folder)
    return folder
