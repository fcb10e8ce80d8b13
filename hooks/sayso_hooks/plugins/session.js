// One session on Sayso's board. Events are named as the hub's own, and each carries the session's facts.
// What still stands is told again to a hub that starts later.
function followSession(id, facts, deliver, rejoined, interrupt) {
  const LONGEST_ARGUMENT = 1000;
  const STILL_THINKING = 60_000;
  const TURN_ENDS = ["replied", "interrupted", "failed", "subagent_ended"];

  // By subagent, then by what an event is about: a call's id, the turn or the session.
  const standing = new Map();
  let toldAt = 0;

  const payload = (more) => ({ session_id: id, ...facts(), ...more });

  function tell(event, more = {}) {
    const again = sayso.tell(event, payload(more));
    const subagent = more.subagent ?? "";
    if (TURN_ENDS.includes(event) || !standing.has(subagent)) standing.set(subagent, new Map());
    const about = more.call?.id ?? (event === "opened" ? "session" : "turn");
    if (event === "subagent_ended") standing.delete(subagent);
    else if (event === "call_ended") standing.get(subagent).delete(about);
    else standing.get(subagent).set(about, again);
    toldAt = Date.now();
  }

  function tellAgain() {
    for (const events of standing.values()) for (const again of events.values()) again();
    rejoined?.();
  }

  const stop = sayso.listen(id, deliver, tellAgain, interrupt);

  return {
    tell,
    stop,

    ask: (more, signal, options) => sayso.ask("request", payload(more), signal, options),

    // The board shows one line of a call, so a file's whole text need not travel.
    called(callId, tool, input, more) {
      const texts = Object.entries(input ?? {}).filter(([, value]) => typeof value === "string");
      const brief = Object.fromEntries(texts.map(([name, value]) => [name, value.slice(0, LONGEST_ARGUMENT)]));
      tell("call_made", { ...more, call: { id: callId, tool, input: brief } });
    },

    // Keeps a long reply from fading to idle.
    streaming(more) {
      if (Date.now() - toldAt > STILL_THINKING) tell("thought", more);
    },

    close() {
      tell("closed");
      stop();
    },
  };
}
