// OpenCode shows its own prompt at once. Sayso answers beside it, and the first answer wins.
// Every export is run as a plugin, so there is just one.

// With --auto OpenCode answers by itself, and that should raise no card.
const OWN_ANSWER_WITHIN = 200;
// OpenCode exits right after `dispose`. Without the word that it was quit, it would seem to have died.
const LAST_WORDS_WITHIN = 100;
// Nothing says that a user has left a session. A server may have several users; a window has one.
const IDLE_SESSIONS_OF_A_SERVER = 8;

const inWindow = /worker\.[jt]s$/.test(process.argv[1] ?? "");
const hasArgument = (...names) => process.argv.slice(2).some((word) => names.includes(word));
const isAttended = inWindow || hasArgument("--mini") || (hasArgument("run") && hasArgument("-i", "--interactive"));
// `opencode run` answers every request by itself.
const isHeadless = !isAttended && hasArgument("run");

export default async function Sayso({ client, directory }) {
  const sessions = new Map();
  const requests = new Map();
  const contextWindows = new Map();

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, { id, info: {}, inputs: new Map(), running: new Set() });
    return sessions.get(id);
  }

  const rootOf = (each) => (each.info.parentID ? rootOf(session(each.info.parentID)) : each);
  const whose = (each) => (each.info.parentID ? { subagent: each.id, subagent_name: each.info.agent } : {});
  const tell = (each, event, more) => row(each).tell(event, { ...whose(each), ...more });

  // A subagent has no row of its own.
  function row(each) {
    const root = rootOf(each);
    const facts = () => ({
      cwd: root.info.directory ?? directory,
      title: root.info.title,
      model: root.prompt?.model?.modelID,
      mode: root.prompt?.agent,
      context_used: root.contextUsed,
      context_window: contextWindows.get(root.prompt?.model?.modelID),
      in_pane: isAttended,
    });
    const offerAgain = () => {
      for (const request of requests.values()) if (rootOf(request.session) === root) sayso.quietly(offer, request);
    };
    const abort = () => client.session.abort({ path: { id: root.id } });
    return (root.row ??= followSession(root.id, facts, (text) => send(root, text), offerAgain, abort));
  }

  // Without its agent, a message would take a session out of plan mode.
  function send(root, text) {
    const { agent, model } = root.prompt ?? {};
    const body = { agent, model, variant: model?.variant, parts: [{ type: "text", text }] };
    return client.session.promptAsync({ path: { id: root.id }, body });
  }

  function forget(root) {
    const family = [...sessions.values()].filter((each) => rootOf(each) === root);
    family.forEach(settleAll);
    root.row?.close();
    for (const each of family) sessions.delete(each.id);
  }

  function begin(each) {
    Object.assign(each, { busy: true, error: null, answer: null, begunAt: Date.now() });
    tell(each, each.info.parentID ? "subagent_started" : "prompted");
    if (each.info.parentID) return;
    const active = new Set([...sessions.values()].filter((other) => other.busy).map(rootOf));
    const idle = [...sessions.values()].filter((other) => other.row && !active.has(other));
    idle.sort((a, b) => b.begunAt - a.begunAt);
    idle.slice(isAttended ? 0 : IDLE_SESSIONS_OF_A_SERVER).forEach(forget);
  }

  function end(each) {
    const { error, answer } = each;
    each.busy = false;
    each.inputs.clear();
    each.running.clear();
    if (each.info.parentID) tell(each, "subagent_ended");
    else if (error) tell(each, "failed", { text: error.data?.message ?? error.name });
    // A rejected call ends the turn with no error and no reply.
    else if (!answer?.finish || answer.finish === "tool-calls") tell(each, "interrupted");
    else tell(each, "replied", { text: [...answer.texts.values()].join("\n\n") });
  }

  function open(kind, asked) {
    if (isHeadless) return;
    const request = { kind, asked, session: session(asked.sessionID), withdrawal: new AbortController() };
    requests.set(asked.id, request);
    setTimeout(sayso.quietly, OWN_ANSWER_WITHIN, offer, request).unref();
  }

  async function offer(request) {
    const { kind, asked, session: each, withdrawal } = request;
    if (request.offered || withdrawal.signal.aborted) return;
    request.offered = true;
    const call = { ...each.inputs.get(asked.tool?.callID), id: asked.id };
    const reply = await row(each).ask({ ...whose(each), call, [kind]: asked }, withdrawal.signal);
    if (reply && !withdrawal.signal.aborted) {
      const sent = await sayso.quietly(answer, request, reply);
      if (sent && !sent.error) return;
    }
    request.offered = false;
    if (!withdrawal.signal.aborted) tell(each, "prompt_shown", { call: { id: asked.id } });
  }

  // The public client has no call for questions, and drops the reason for a rejection.
  function answer({ kind, asked }, { reply, message, answers }) {
    const post = (action, body) =>
      client._client.post({ url: `/${kind}/${asked.id}/${action}`, body, headers: { "Content-Type": "application/json" } });
    if (kind === "permission") return ["once", "always", "reject"].includes(reply) && post("reply", { reply, message });
    return Array.isArray(answers) ? post("reply", { answers }) : reply === "reject" && post("reject", {});
  }

  function settle({ requestID }) {
    const request = requests.get(requestID);
    if (!request) return;
    requests.delete(requestID);
    request.withdrawal.abort();
    if (rootOf(request.session).row) tell(request.session, "call_ended", { call: { id: requestID } });
  }

  // An abort leaves requests open, and allowing one would still run its command.
  function settleAll(each) {
    for (const [requestID, request] of requests) if (request.session === each) settle({ requestID });
  }

  function learn({ info }) {
    const each = session(info.id);
    const renamed = each.info.title !== info.title;
    each.info = info;
    if (renamed && each.row) tell(each, "opened");
  }

  function hearOfMessage({ info }) {
    const each = session(info.sessionID);
    if (info.role === "user") {
      if (!(info.time?.created < each.prompt?.time?.created)) each.prompt = info;
      return;
    }
    if (!each.busy || info.id < each.answer?.id) return;
    if (info.id !== each.answer?.id) {
      // OpenCode goes on after some errors, such as a full context.
      Object.assign(each, { error: null, answer: { id: info.id, texts: new Map() } });
      tell(each, "thought");
    }
    each.answer.finish = info.finish;
    each.contextUsed = info.tokens?.total || each.contextUsed;
  }

  function hearOfPart({ part }) {
    const each = session(part.sessionID);
    if (part.type === "text" && part.messageID === each.answer?.id) each.answer.texts.set(part.id, part.text);
    if (part.type !== "tool" || part.state.status === "pending" || !each.busy) return;
    if (part.state.status !== "running") {
      each.inputs.delete(part.callID);
      if (each.running.delete(part.callID)) tell(each, "call_ended", { call: { id: part.callID } });
    } else if (!each.running.has(part.callID)) {
      each.running.add(part.callID);
      row(each).called(part.callID, part.tool, part.state.input, whose(each));
    }
  }

  const listeners = {
    "session.created": learn,
    "session.updated": learn,
    "session.deleted": ({ info }) => sessions.has(info.id) && forget(sessions.get(info.id)),
    "session.status"({ sessionID, status }) {
      const each = session(sessionID);
      if (status.type === "idle") {
        settleAll(each);
        if (each.busy) end(each);
      } else if (!each.busy) begin(each);
      else if (status.type === "retry") tell(each, "thought");
    },
    "session.error"({ sessionID, error }) {
      if (!sessionID || error.name === "MessageAbortedError") return;
      const each = session(sessionID);
      each.error = error;
      if (!each.busy) end(each);
    },
    "message.updated": hearOfMessage,
    "message.part.updated": hearOfPart,
    "message.part.delta"({ sessionID }) {
      const each = session(sessionID);
      if (each.busy) row(each).streaming(whose(each));
    },
    "permission.asked": (asked) => open("permission", asked),
    "question.asked": (asked) => open("question", asked),
    "permission.replied": settle,
    "question.replied": settle,
    "question.rejected": settle,
  };

  // A hook that throws would fail the tool or the turn.
  const guarded = (hook) => async (input, output) => void sayso.quietly(hook, input, output);

  return {
    event: guarded(({ event }) => listeners[event.type]?.(event.properties)),
    "chat.params": guarded(({ model }) => contextWindows.set(model.id, model.limit.context)),
    // A request does not carry the arguments of its call.
    "tool.execute.before": guarded(({ sessionID, callID, tool }, { args }) =>
      session(sessionID).inputs.set(callID, { tool, input: args }),
    ),
    async dispose() {
      const shown = [...sessions.values()].filter((each) => each.row);
      const isInTurn = shown.some((each) => each.busy);
      sayso.quietly(() => shown.forEach(forget));
      if (isInTurn) await new Promise((resolve) => setTimeout(resolve, LAST_WORDS_WITHIN));
    },
  };
}
