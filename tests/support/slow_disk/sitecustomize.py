"""Delays Python's calls on files in HOME. A process loads it when this folder is its PYTHONPATH."""

import asyncio
import builtins
import io
import json
import os
import sys
import threading
import time
import traceback

_HOME = os.environ["HOME"] + "/"
_CONTROLS = _HOME + "tmp/"
_STEP = 0.02
_open = open


def _delay_of(kind, path):
    try:
        with _open(f"{_CONTROLS}slow-disk.json") as file:
            delays = json.load(file)
    except FileNotFoundError:
        return 0
    return delays[kind] if path.startswith(delays["under"]) else 0


def _is_on_hubs_loop():
    is_hubs_thread = threading.current_thread().name == "hub" or "serve" in sys.argv
    return is_hubs_thread and asyncio._get_running_loop() is not None


def _note(name, path):
    frames = [frame for frame, _ in traceback.walk_stack(None) if "/sayso/" in frame.f_code.co_filename]
    callers = " < ".join(frame.f_code.co_qualname for frame in frames[:6])
    with _open(f"{_CONTROLS}calls-on-loop", "a") as file:
        print(name, path.removeprefix(_HOME), callers, file=file)


def _slowed(call, kind_of):
    def slow(path=".", *args, **kwargs):
        text = "" if isinstance(path, int) else os.fsdecode(path)
        if text.startswith(_HOME) and not text.startswith(_CONTROLS):
            if _is_on_hubs_loop():
                _note(call.__name__, text)
            began = time.monotonic()
            while time.monotonic() - began < _delay_of(kind_of(*args, **kwargs), text):
                time.sleep(_STEP)
        return call(path, *args, **kwargs)

    return slow


def _by_flags(flags, *_args, **_kwargs):
    return "writes" if flags & (os.O_WRONLY | os.O_RDWR) else "reads"


def _by_mode(mode="r", *_args, **_kwargs):
    return "writes" if set(mode) & set("wax+") else "reads"


for _name in ("stat", "lstat", "scandir", "listdir", "readlink", "access"):
    setattr(os, _name, _slowed(getattr(os, _name), lambda *_args, **_kwargs: "reads"))
for _name in ("mkdir", "replace", "rename", "unlink", "chmod"):
    setattr(os, _name, _slowed(getattr(os, _name), lambda *_args, **_kwargs: "writes"))
os.open = _slowed(os.open, _by_flags)
builtins.open = io.open = _slowed(open, _by_mode)
