"""Command lines that attach to a pane in another tmux server."""

import shlex

from sayso.core.shells import FULLER_PATH


def command_to_type(host: str | None, socket: str, pane: str) -> str:
    attach = shlex.join(["tmux", "-S", socket, "attach", "-t", pane])
    return shlex.join(["ssh", "-t", host, attach]) if host else attach


def ssh_command(host: str, socket: str, pane: str) -> list[str]:
    """It makes a tmux session in the pane's group, which moves no other client and ends with this one."""
    tmux = f"tmux -u -S {shlex.quote(socket)}"
    find_window = f'w=$({tmux} display-message -p -t {pane} "#{{window_index}}")'
    attach_steps = (
        f"{tmux} new-session -t {pane}",
        "set-option destroy-unattached on",
        'select-window -t ":$w"',
        f"select-pane -t {pane}",
    )
    attach = ' ";" '.join(attach_steps)
    keep_error_on_screen = '{ echo "Press Enter to close."; read line; }'
    script = f"{FULLER_PATH}; {find_window} && {attach} || {keep_error_on_screen}"
    return ["ssh", "-t", "--", host, shlex.join(["sh", "-c", script])]
