// DeepSeek Harness. A throw here can fail a turn or deny a tool, and a stray rejection ends the process.
import { randomUUID } from "node:crypto";

export const name = "sayso";

const TOLD = new Set(["turn/start", "step/start", "session/title", "permission/preset", "request/context", "tool/call"]);
const OUTCOMES = ["allowed-once", "rejected"];

export function apply(ctx) {
  sayso.quietly(start, ctx);
}

function start(ctx) {
  const sessions = new Map();
  const asking = new Set();
  let unwrap;
  let stopped = false;

  const on = (event, listener) => ctx.on(event, (...given) => void sayso.quietly(listener, ...given));

  // Sessions that are older than the plugin are met at their next event.
  function meet({ header: { id, cwd, origin, parentSession } }) {
    if (sessions.has(id)) return sessions.get(id);
    const isChild = origin === "subagent";
    const top = isChild ? (sessions.get(parentSession)?.about.session_id ?? parentSession) : id;
    const known = { about: { session_id: top, cwd, subagent: isChild ? id : "" }, calls: new Map(), reply: "" };
    if (!isChild) known.hangUp = sayso.listen(id, (text) => prompt(id, text), undefined, () => cancel(id));
    sessions.set(id, known);
    return known;
  }

  function prompt(id, text) {
    const message = { id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: "user" } };
    return ctx.get("agents").get(id).followup(message);
  }

  // As the page's stop button does, it keeps the messages that are queued.
  function cancel(id) {
    return ctx.get("agents").get(id).cancel({ kind: "user" }, { keepInbox: true });
  }

  function record(session, { type, data }) {
    if (type === "assistant/chunk") return;
    const known = meet(session);
    const tell = (part, more) => sayso.tell("record", { ...known.about, record: { type, data: part }, ...more });
    if (TOLD.has(type)) tell(data);
    if (type === "tool/call" || type === "tool/code-dispatch-start") {
      // A request does not carry its call's input.
      known.calls.set(data.subCallId ?? data.callId, data.arguments);
      wrapProvider();
    } else if (type === "tool/code-dispatch") {
      known.calls.delete(data.subCallId);
    } else if (type === "tool/result") {
      const { callId } = data.message.source;
      known.calls.delete(callId);
      tell({ callId });
    } else if (type === "assistant/message") {
      tell({ usage: data.usage });
      const texts = data.message.content.filter((block) => block.type === "text");
      known.reply = texts.map((block) => block.text).join("\n\n");
    } else if (type === "turn/end") {
      tell(data, { reply: known.reply });
      known.reply = "";
      known.calls.clear();
    }
  }

  // The rest of the chain is always asked, at once. Its result stands unless Sayso has an answer sooner.
  function race(event, request, next, describe, accept) {
    const withdrawal = new AbortController();
    const over = new AbortController();
    let original;
    let payload;
    try {
      original = request.signal;
      const known = meet(request.agent.session);
      payload = { ...known.about, id: randomUUID(), ...describe(known) };
      // The browser drops its prompt when this signal aborts.
      Reflect.set(request, "signal", AbortSignal.any([withdrawal.signal, ...(original ? [original] : [])]));
    } catch {
      return next();
    }
    const native = new Promise((resolve) => resolve(next()));
    return new Promise((resolve, reject) => {
      let asked = false;
      const finish = () => {
        if (!asking.delete(over)) return;
        over.abort();
        if (asked) sayso.tell("settled", { session_id: payload.session_id, subagent: payload.subagent, id: payload.id });
      };
      asking.add(over);
      native.then(resolve, reject).then(() => sayso.quietly(finish));
      // With nobody to ask, as in a headless run, the chain is done before this runs.
      setImmediate(sayso.quietly, async () => {
        if (over.signal.aborted) return;
        asked = true;
        const answer = accept(await sayso.ask(event, payload, AbortSignal.any([over.signal, request.signal ?? over.signal])));
        if (!answer || over.signal.aborted) return;
        resolve(answer);
        finish();
        withdrawal.abort();
        Reflect.set(request, "signal", original);
      });
    });
  }

  function approval(request, next) {
    const describe = ({ calls }) => ({
      tool: request.toolName,
      reason: request.reason,
      arguments: request.callId === undefined ? { reason: request.reason } : calls.get(request.callId),
    });
    return race("approval", request, next, describe, (reply) => OUTCOMES.find((each) => each === reply?.outcome));
  }

  function question(request, next) {
    const accept = (reply) => Array.isArray(reply?.answers) && { answers: reply.answers };
    return race("question", request, next, () => ({ questions: request.questions }), accept);
  }

  // 0.1.0 has no event for questions, only one provider, which may come and go.
  function wrapProvider() {
    const provider = ctx.get("userQuestions")?.provider;
    if (typeof provider?.ask !== "function" || unwrap?.provider === provider) return;
    unwrap?.();
    const { ask } = provider;
    const wrapper = (request) => {
      const next = () => ask.call(provider, request);
      return stopped ? next() : question(request, next);
    };
    provider.ask = wrapper;
    unwrap = Object.assign(() => provider.ask === wrapper && (provider.ask = ask), { provider });
  }

  function stop() {
    stopped = true;
    for (const over of asking) over.abort();
    for (const known of sessions.values()) known.hangUp?.();
    unwrap?.();
  }

  ctx.effect(() => () => void sayso.quietly(stop));
  on("session/event", record);
  on("agent/session-start", ({ agent }) => sayso.tell("start", meet(agent.session).about));
  on("agent/disposed", ({ agent }) => {
    const known = meet(agent.session);
    sessions.delete(agent.session.header.id);
    known.hangUp?.();
    sayso.tell("end", known.about);
  });
  // Behind the browser's listener, these would never be called.
  ctx.on("approval/request", approval, { prepend: true });
  ctx.on("user-questions/request", question, { prepend: true });
}
