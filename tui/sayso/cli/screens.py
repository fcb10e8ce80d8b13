"""Starting the screens. Plain `sayso` comes straight here, without loading the command-line parser."""

import gc
import sys

from sayso.protocol.wire import UserError


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UserError("this needs a terminal. Without one, use `sayso serve` and `sayso status`")


def _resume_collector() -> None:
    gc.collect()
    gc.freeze()
    gc.enable()


def show(wait: float | None, hosts: tuple[str, ...] = ()) -> int:
    require_terminal()
    # What start-up loads stays for good, so the collector rests until the first frame, and then skips it.
    # That is why these are imported only now.
    gc.disable()
    import anyio

    from sayso.hub import embedded
    from sayso.ui import app
    from sayso.ui.model import Model

    model = Model(embedded.link(wait, hosts))
    return anyio.run(app.run, app.SaysoApp(model, on_first_frame=_resume_collector))
