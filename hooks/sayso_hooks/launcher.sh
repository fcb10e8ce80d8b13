#!/bin/sh
# Sayso's hook launcher: hook AGENT EVENT tell|ask PID
# Sayso rewrites this file when it starts. With no socket, it ends without starting Python.
# Every hub that shares this file is listed, on any machine. Sayso and its plugins read the next line.
# @RECORD@
socket=
for candidate in @SOCKETS@; do
    [ -S "$candidate" ] || continue
    # The relay tries the others if the first refuses.
    if [ -z "$socket" ]; then socket=$candidate; else set -- "$@" "$candidate"; fi
done
for python in @INTERPRETERS@; do [ -x "$python" ] && break; done
for relay in @RELAYS@; do [ -f "$relay" ] && break; done
if [ -n "$CURSOR_VERSION$CURSOR_PROJECT_DIR" ] && [ "$1" = claude ] && [ "$CLAUDE_PID" != "$4" ]; then
    # Cursor runs Claude Code's hooks too, and may take silence for a refusal. The hub tells the two apart,
    # and these outputs mean "no decision" to both.
    reply=
    [ -n "$socket" ] && reply=$("$python" -IS "$relay" "$socket" "$@")
    [ -z "$reply" ] && [ "$2" = UserPromptSubmit ] && reply='{"continue":true}'
    [ -z "$reply" ] && reply='{}'
    printf '%s\n' "$reply"
    exit 0
fi
[ -n "$socket" ] || exit 0
exec "$python" -IS "$relay" "$socket" "$@"
