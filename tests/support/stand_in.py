"""A process that stands in for an agent or its child, and waits on its input."""

import subprocess

import psutil

from tests.support.waiting import until


def stand_in(argv=("cat",), **options):
    process = subprocess.Popen(argv, stdin=subprocess.PIPE, **options)
    # Popen may return before the process has a command line, and Sayso takes none such for an agent.
    until(lambda: process.poll() is not None or psutil.Process(process.pid).cmdline())
    return process
