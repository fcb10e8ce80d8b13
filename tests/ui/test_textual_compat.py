"""Each use of Textual's insides still works, and only one module has any."""

import ast
import contextlib
import functools
import importlib
import inspect
import os
import select
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from textual.message import Message
from textual.message_pump import MessagePump

import sayso
from sayso.storage import fault_log
from sayso.ui import textual_compat
from tests.support.waiting import until

PACKAGE = Path(sayso.__file__).parent
SCRIPT = """
import os
from textual.app import App
from sayso.ui import textual_compat

{body}
Probe().run()
"""


class Probe:
    """A small Textual app on a terminal of its own."""

    def __init__(self, body):
        self.output = b""
        self.terminal, device = os.openpty()
        script = SCRIPT.format(body=textwrap.dedent(body))
        self.process = subprocess.Popen(
            [sys.executable, "-c", script], stdin=device, stdout=device, stderr=device, start_new_session=True
        )
        os.close(device)

    def read(self):
        with contextlib.suppress(OSError):
            while select.select([self.terminal], [], [], 0)[0] and (data := os.read(self.terminal, 65536)):
                self.output += data
        return self.output

    def wait_for(self, data):
        until(lambda: data in self.read(), 60, lambda: self.output)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture
def probe():
    with contextlib.ExitStack() as stack:
        yield lambda body: stack.enter_context(contextlib.closing(Probe(body)))


def test_a_sequence_reaches_the_terminal(probe):
    app = probe(r"""
        class Probe(App):
            def on_mount(self):
                textual_compat.write_to_terminal(self, "\x1b]9;hello\x07")
    """)
    app.wait_for(b"\x1b]9;hello\x07")


def test_writes_that_nobody_reads_are_counted_and_block_nothing(probe):
    app = probe("""
        class Probe(App):
            def on_mount(self):
                textual_compat.never_block_on_output(self)
                for _ in range(200):
                    textual_compat.write_to_terminal(self, "x" * 100_000)
                os._exit(textual_compat.queued_writes(self) // 10)
    """)
    assert 19 <= app.process.wait(60) <= 22


def test_a_change_counts_as_drawn_only_once_it_is_written(probe):
    app = probe("""
        import asyncio
        from textual.widgets import Static
        class Probe(App):
            def compose(self):
                yield Static("first")
            def on_mount(self):
                self.run_worker(self.change)
            async def mark_once_drawn(self, mark):
                while not textual_compat.is_drawn(self.screen):
                    await asyncio.sleep(0.001)
                textual_compat.write_to_terminal(self, mark)
            async def change(self):
                await self.mark_once_drawn("<1>")
                self.query_one(Static).update("second", layout=False)
                await self.mark_once_drawn("<2>")
                with self.batch_update():
                    self.query_one(Static).update("third")
                    marking = asyncio.create_task(self.mark_once_drawn("<3>"))
                    await asyncio.sleep(0.1)
                await marking
    """)
    app.wait_for(b"<3>")
    for text, mark in ((b"second", b"<2>"), (b"third", b"<3>")):
        assert app.output.index(text) < app.output.index(mark)


def test_a_byte_that_is_not_utf_8_is_replaced(probe):
    app = probe("""
        textual_compat.tolerate_invalid_input()
        class Probe(App):
            def on_mount(self):
                textual_compat.write_to_terminal(self, "ready")
            def on_key(self, event):
                textual_compat.write_to_terminal(self, f"got {event.character!a}")
    """)
    app.wait_for(b"ready")
    os.write(app.terminal, b"\xe9 ")
    app.wait_for(rb"got '\ufffd'")


def test_a_crash_prints_our_report_and_no_local_variable(probe):
    app = probe("""
        class Probe(textual_compat.CrashReportingApp):
            def on_mount(self):
                secret = "sec" + "ret value"
                raise KeyError(secret)
            def report_crash(self, error):
                return f"ours: {type(error).__name__}"
    """)
    app.wait_for(b"KeyError")
    until(lambda: app.read() and app.process.poll() is not None, 60)
    assert b"ours: " in app.read()
    assert b"secret value" not in app.output


@pytest.mark.anyio
@pytest.mark.parametrize("in_worker", [False, True])
async def test_a_crash_of_the_screens_goes_to_the_fault_log(start, in_worker):
    async def fail():
        raise KeyError("private words")

    async def crash():
        async with start() as user:
            run = user.app.run_worker if in_worker else user.app.call_later
            run(fail)
            await user.until(lambda: user.app.return_code == 1)

    with pytest.RaisesGroup(textual_compat.Crash):
        await crash()
    assert [(fault.where, fault.type) for fault in fault_log.read()] == [("screens", "KeyError")]
    assert "private words" not in fault_log.path().read_text()


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def is_textual(name):
    return name.partition(".")[0] == "textual"


def is_on_self(node):
    return isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")


@functools.cache
def private_members(cls):
    """The private names that this class itself defines, or uses on `self`."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(cls)))
    names = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute) and is_on_self(node)}
    for node in tree.body[0].body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Assign):
            names.update(target.id for target in node.targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.AnnAssign):
            names.add(node.target.id)
    return set(filter(is_private, names))


def inherited_private_names(cls):
    bases = [base for base in cls.__mro__ if is_textual(base.__module__)]
    names = set().union(*map(private_members, bases))
    if issubclass(cls, MessagePump):
        # Textual calls `_on_<message>` as it does the public `on_<message>`.
        names.update(f"_{kind.handler_name}" for kind in subclasses(Message))
    return names


def subclasses(cls):
    for subclass in cls.__subclasses__():
        yield subclass
        yield from subclasses(subclass)


def private_uses(path):
    """Private imports, private attributes of other objects, and private names shared with a base class."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and is_textual(node.module or ""):
            yield from filter(is_private, [*node.module.split("."), *(alias.name for alias in node.names)])
        elif isinstance(node, ast.Import):
            for alias in node.names:
                if is_textual(alias.name):
                    yield from filter(is_private, alias.name.split("."))
        elif isinstance(node, ast.Attribute) and is_private(node.attr) and not is_on_self(node):
            if node.attr not in ("_replace", "_asdict", "_fields"):  # a NamedTuple's
                yield node.attr
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            name = node.args[1]
            if isinstance(name, ast.Constant) and is_private(name.value):
                yield name.value
    module = importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
    for cls in vars(module).values():
        is_ours = inspect.isclass(cls) and cls.__module__ == module.__name__
        if is_ours and (inherited := inherited_private_names(cls)):
            yield from private_members(cls) & inherited


def test_no_other_module_uses_a_private_name_of_textual():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text()
        may_see_textual = "ui" in path.relative_to(PACKAGE).parts or "import textual" in source
        if (may_see_textual or "from textual" in source) and (names := set(private_uses(path))):
            found[str(path.relative_to(PACKAGE))] = names
    drawing = {"_batch_count", "_dirty_widgets", "_repaint_required", "_layout_required"}
    others = {"_driver", "_writer_thread", "_queue", "_handle_exception"}
    assert found == {"ui/textual_compat.py": drawing | others}
