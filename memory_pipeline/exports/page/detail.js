// The panel that takes a fact, or a reflected row, back to what was said.

const PASSAGES_A_PAGE = 5;
const actions = { onFact: () => null, onMessage: () => null }; // the live page fills these in

function tags(fact, state, day) {
  const isCurrent = state.status === "active" || state.status === "disputed";
  const isOld = day === data.today && isCurrent && fact.freshness !== "fresh";
  return [
    state.status !== "active" && span(`tag ${state.status}`, state.status),
    state.challenger && span("tag disputed", "challenged"),
    state.rival && state.status === "active" && span("tag disputed", "unsettled"),
    ["decision", "lesson", "plan"].includes(state.kind) && span("tag", state.kind),
    ...(state.marks ?? []).map((mark) => span("tag", mark)),
    isOld && fact.freshness && span("tag", fact.freshness),
  ];
}

function turn(message, ...words) {
  const when = message.undated ? `undated, imported ${dayOf(message)}` : message.when;
  return element(
    "div",
    { className: words.length ? "turn quoted" : "turn" },
    element("p", { className: "who" }, element("b", {}, message.who), ` · ${when}`),
    element("p", { className: "words", dir: "auto" }, words.length ? words : message.text),
  );
}

function exchange(passage, day) {
  const around = (numbers = []) => numbers.map((number) => data.turns[number]).filter((each) => each.known <= day);
  const marked = (before, after) => turn(passage, before, element("mark", {}, passage.quote), after);
  const excerpt = marked(passage.before, passage.after);
  const whole = passage.whole && button("link", openWhole, "Show the whole message");

  function openWhole() {
    const text = data.texts[passage.whole[0]];
    const at = text.indexOf(passage.quote);
    const opened = at < 0 ? turn(passage, text) : marked(text.slice(0, at), text.slice(at + passage.quote.length));
    excerpt.replaceWith(Object.assign(opened, { tabIndex: -1 }));
    whole.remove();
    opened.focus({ preventScroll: true });
  }

  return element(
    "div",
    { className: "exchange", title: `Message ${passage.id}` },
    around(passage.earlier).map((each) => turn(each)),
    excerpt,
    element("p", { className: "actions" }, whole, day === data.today && actions.onMessage(passage)),
    around(passage.later).map((each) => turn(each)),
  );
}

function howOften(state, passages) {
  const said = [...new Set(passages.map(dayOf))];
  const [last, messages] = [said.at(-1), new Set(passages.map((passage) => passage.id)).size];
  const times = messages > 1 ? `in ${messages} messages` : "once";
  let often = `Said ${times}, on ${last}`;
  if (said.length > 1) often = `Said on ${said.length} days, last on ${last}`;
  else if (passages[0]?.undated) often = `Said ${times}, undated, and imported on ${last}`;
  return often + (state.confirmed ? `, confirmed by a person on ${state.confirmed}.` : ", not confirmed since.");
}

function period({ start, end, occasion }) {
  if (occasion) return ["Refers to", start && end && (start === end ? start : `${start} to ${end}`)];
  return end ? ["Held", start ? `${start} to ${end}` : `until ${end}`] : ["Since", start];
}

function properties(fact, state, day) {
  const linked = (other) =>
    other &&
    element(
      "p",
      {},
      other.id ? button("link", () => choose(other.id), other.quote) : other.quote,
      other.day && span("muted", ` (${other.day})`),
    );
  const from = (relation, keep = () => true) =>
    pointingAt(fact, relation, day)
      .filter((other) => other.id !== state.rival?.id && keep(stateOn(other, day)))
      .map((other) => linked({ id: other.id, quote: stateOn(other, day).quote }));
  const rows = [
    ["About", fact.subject],
    ["Project", fact.project],
    period(state),
    [state.marks?.includes("inferred") ? "Inferred" : "Read as", state.statement],
    ["Condition", state.conditions?.join("; ")],
    ["Reason", state.reason],
    ["Rejected", state.alternatives?.join("; ")],
    ["The assistant proposed", state.proposal],
    [state.status === "superseded" ? "Superseded by" : "Followed by", linked(state.successor)],
    [state.status === "disputed" ? "Disputed by" : "Unsettled with", linked(state.rival)],
    ["May be replaced by", linked(state.doubter)],
    ["Replaces", from("successor", (other) => other.status === "superseded")],
    ["Follows", from("successor", (other) => other.status !== "superseded")],
    ["May replace", from("doubter")],
    ["Unsettled with", from("rival")],
    ["Awaits review", linked(state.challenger)],
    ["Retracted because", state.retraction],
  ];
  const filled = rows.filter(([, value]) => value && value.length !== 0);
  return element("dl", {}, filled.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/** The latest passages, and a button for those before them. */
function inContext(passages, day) {
  const rest = passages.slice(0, -PASSAGES_A_PAGE);
  const more = button("link more", () => more.replaceWith(...inContext(rest, day)), `${rest.length} earlier`);
  const latest = passages.slice(-PASSAGES_A_PAGE).reverse();
  return [...latest.map((passage) => exchange(passage, day)), ...(rest.length ? [more] : [])];
}

function factDetail(fact, day) {
  const state = stateOn(fact, day);
  if (!state) return [element("p", { className: "empty" }, `This was no fact on ${day}.`)];
  const passages = passagesOn(fact, day);
  return [
    element("p", { className: "eyebrow" }, span("label", titleOf(fact.topic)), tags(fact, state, day)),
    element("blockquote", { dir: "auto" }, state.quote),
    element("p", { className: "muted" }, howOften(state, passages)),
    properties(fact, state, day),
    day === data.today && actions.onFact(fact, state),
    element("h3", { className: "label" }, "In context"),
    ...inContext(passages, day),
    element("p", { className: "id" }, `memory-pipeline why ${fact.id}`),
  ].filter(Boolean);
}

function rowDetail(row, day) {
  if (row.known > day) return [element("p", { className: "empty" }, `This was not yet known on ${day}.`)];
  const cited = (title, numbers) =>
    numbers
      ? [
          element("h3", { className: "label" }, title),
          element("div", { className: "exchange" }, numbers.map((number) => turn(data.turns[number]))),
        ]
      : [];
  const shown = row.evidence?.length ?? 0;
  return [
    element("p", { className: "lead", dir: "auto" }, row.wording),
    ...cited(shown < row.cited ? `${shown} of the ${row.cited} messages behind it` : "What it rests on", row.evidence),
    ...cited("Counter-examples", row.against),
    element("p", { className: "id" }, `memory-pipeline why ${row.id}`),
  ];
}
