"""Repositories that real git makes."""

import subprocess

_SETTINGS = ("user.name=Ann", "user.email=ann@example.com", "protocol.file.allow=always")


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
