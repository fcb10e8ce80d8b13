"""The `agent_fault` marker, which gives a test of a real agent a second try. No other test gets one."""

import pytest
from _pytest.runner import runtestprotocol


def _misuse(item):
    """What is wrong with the test's marker, if anything."""
    for node, marker in item.iter_markers_with_node("agent_fault"):
        if not item.path.is_relative_to(item.config.rootpath / "tests" / "agents"):
            return "only a test in tests/agents may have a second try"
        if node is not item:
            return "mark tests one by one, not a class or a module"
        if not marker.kwargs.get("reason"):
            return "name the agent's fault with reason=..."
    return None


def pytest_runtest_setup(item):
    if misuse := _misuse(item):
        pytest.fail(f"agent_fault: {misuse}", pytrace=False)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    marker = item.get_closest_marker("agent_fault")
    if marker is None or _misuse(item):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    failures = [report for report in reports if report.failed]
    # A fault of Sayso's own fails the teardown, and is never tried again.
    if [report.when for report in failures] == ["call"]:
        note = f"{item.nodeid}: {marker.kwargs['reason']}\n{failures[0].longreprtext}"
        item.user_properties.append(("first_try", note))
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        if note := dict(getattr(report, "user_properties", ())).get("first_try"):
            terminalreporter.section("failed on the first try")
            terminalreporter.line(note)
