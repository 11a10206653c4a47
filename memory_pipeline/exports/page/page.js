// The timeline and its controls. Only a few hundred rows are in the document at once, however many facts there are.

const ROWS_AT_FIRST = 200;
const ROWS_A_PAGE = 100;
const FEWEST_ROWS_A_TOPIC = 3;
const NOTES_AT_FIRST = 2;
const MOST_DOTS = 40;
const ACTIVITY_BARS = 90;
const REFLECTION = { patterns: "Noticed", loops: "Loops", associations: "Associations", forecasts: "Forecasts" };

const [slider, search, detail] = ["slider", "search", "detail"].map(byId);
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const shownDay = () => (view.day && view.day < data.today ? view.day : data.today);
const personOf = (item) => item.subject ?? "user";
const isChosen = (name, value) => !view[name] || view[name] === value;
const unfolded = new Map(); // by heading, the further rows that were asked for
let opener = null; // the id of the row from which the panel was opened

function placed(className, from, to) {
  const node = element("i", { className });
  node.style.left = percent(from);
  if (to !== undefined) node.style.width = percent(Math.max(0, to - from));
  return node;
}

function lane(fact, state, day) {
  const said = passagesOn(fact, day);
  const dots = [...new Set(said.map((passage) => passage.known))].slice(-MOST_DOTS).map(place);
  const first = said[0]?.known ?? day;
  const isPlan = state.kind === "plan";
  const start = isPlan ? first : (state.start ?? first);
  const end = state.end ?? (state.occasion ? start : day);
  const bar = placed(isPlan ? "bar planned" : "bar", place(start), place(end));
  return span("lane", bar, dots.map((at) => placed("dot", at)));
}

function choosable(item, className, ...children) {
  const node = button(className, () => choose((opener = item.id)), ...children);
  node.dataset.id = item.id;
  node.ariaCurrent = String(item.id === view.open);
  return node;
}

function factRow(fact, day) {
  const state = stateOn(fact, day);
  const quote = element("span", { className: "quote", dir: "auto" }, state.quote);
  const whose = fact.subject && span("subject", fact.subject);
  const words = span("what", whose, quote, tags(fact, state, day));
  const asides = [
    state.proposal && `agrees to “${state.proposal}”`,
    state.doubter && `may be out of date, since on ${state.doubter.day} came “${state.doubter.quote}”`,
  ];
  const told = span("told", words, asides.map((text) => text && span("aside", text)));
  return choosable(fact, `row ${state.status}`, told, lane(fact, state, day));
}

/** A heading with its first rows, and a button for more. */
function group(key, title, items, room, draw, redraw = render) {
  const limit = room + (unfolded.get(key) ?? 0);
  const unfold = () => {
    unfolded.set(key, (unfolded.get(key) ?? 0) + ROWS_A_PAGE);
    redraw();
    rowOf(items[limit].id)?.focus();
  };
  return element(
    "div",
    { className: "group" },
    element("h2", { className: "label" }, title, span("count", items.length.toLocaleString("en"))),
    items.slice(0, limit).map(draw),
    items.length > limit && button("link more", unfold, `${(items.length - limit).toLocaleString("en")} more`),
  );
}

function renderFacts(day) {
  const words = searchWords(view.search);
  const unsettled = view.status === "disputed" && unsettledOn(day);
  const topics = new Map(data.topics.map((topic) => [topic, []]));
  let [known, found] = [0, 0];
  for (const fact of data.facts) {
    const state = stateOn(fact, day);
    if (!state) continue;
    known += 1;
    if (!isChosen("project", fact.project) || !isChosen("person", personOf(fact))) continue;
    if (!isChosen("topic", fact.topic) || !(unsettled ? unsettled.has(fact.id) : isChosen("status", state.status))) continue;
    if (!matches(words, state, state.quote, state.proposal, fact.subject)) continue;
    found += 1;
    topics.get(fact.topic).push(fact);
  }
  const filled = [...topics].filter(([, facts]) => facts.length);
  const room = found <= ROWS_AT_FIRST ? found : Math.max(FEWEST_ROWS_A_TOPIC, Math.floor(ROWS_AT_FIRST / filled.length));
  const groups = filled.map(([topic, facts]) => group(topic, titleOf(topic), facts, room, (fact) => factRow(fact, day)));
  const nothing = known ? "No fact matches." : "There are no facts to show.";
  byId("facts").replaceChildren(...(found ? groups : [element("p", { className: "empty" }, nothing)]));
  byId("summary").textContent = [
    data.space !== "default" && data.space,
    data.project && `project ${data.project}`,
    (found < known ? `${found.toLocaleString("en")} of ` : "") + counted(known, "fact"),
    data.omitted && `${data.omitted.toLocaleString("en")} left out as sensitive`,
    data.unconsolidated && `${counted(data.unconsolidated, "message")} not yet read`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function renderReflection(day) {
  const words = searchWords(view.search);
  const isWanted = (row) =>
    !view.topic && isChosen("project", row.project) && isChosen("person", personOf(row)) && matches(words, row, row.wording);
  const draw = (row) => choosable(row, "note", span("", row.state && span(`tag ${row.state}`, row.state), row.wording));
  const groups = Object.entries(REFLECTION).flatMap(([kind, title]) => {
    const rows = data.reflection[kind].filter((row) => row.known <= day && isWanted(row));
    return rows.length ? [group(`reflection ${kind}`, title, rows, NOTES_AT_FIRST, draw)] : [];
  });
  const caveat = `Worded as on ${data.today}. What rests on later messages is hidden.`;
  byId("reflection").hidden = !groups.length;
  byId("reflection").replaceChildren(...groups);
  if (day < data.today) byId("reflection").append(element("p", { className: "muted" }, caveat));
}

function renderDetail(day) {
  const chosen = itemsById.get(view.open);
  detail.classList.toggle("open", Boolean(view.open));
  if (!view.open) {
    const hint = "Choose a fact to see its quote in context. Move the slider to see what was known on an earlier day.";
    detail.replaceChildren(element("p", { className: "muted" }, hint));
    return;
  }
  const close = button("close", unchoose, "×");
  close.ariaLabel = "Close";
  if (!chosen) detail.replaceChildren(close, element("p", { className: "empty" }, "This is no longer on the page."));
  else detail.replaceChildren(close, ...(chosen.states ? factDetail : rowDetail)(chosen, day));
}

function render() {
  const day = shownDay();
  slider.value = stopAt(day);
  slider.ariaValueText = day;
  if (document.activeElement !== byId("day")) byId("day").value = day; // and not under the fingers of one who types
  byId("latest").hidden = day === data.today;
  byId("timeline").style.setProperty("--now", place(day));
  renderFacts(day);
  renderReflection(day);
  renderDetail(day);
}

const rowOf = (id) => (id ? document.querySelector(`[data-id="${CSS.escape(id)}"]`) : null);

function mark(id) {
  rowOf(view.open)?.setAttribute("aria-current", "false");
  rowOf(id)?.setAttribute("aria-current", "true");
  view.open = id;
  writeAddress();
  renderDetail(shownDay());
}

function choose(id) {
  mark(id);
  byId("side").scrollTop = detail.scrollTop = 0;
  detail.focus({ preventScroll: true });
}

function closePanel() {
  const row = rowOf(opener) || rowOf(view.open);
  mark("");
  (row || search).focus();
}

function unchoose() {
  const hasEntry = history.state === "open";
  closePanel();
  if (hasEntry) history.back();
}

function onHistory(event) {
  if (!data) return;
  if (event.state === "behind the panel") {
    if (view.open) closePanel();
    writeAddress(); // The filters stay as they were set while it was open.
  } else {
    readAddress();
    show();
  }
}

function drawAxis() {
  for (const id of ["activity", "ticks"]) byId(id).replaceChildren();
  const bars = Math.min(ACTIVITY_BARS, days.length);
  const counts = new Array(bars).fill(0);
  for (const passage of data.passages) counts[Math.round(place(passage.known) * (bars - 1))] += 1;
  const most = Math.max(...counts);
  counts.forEach((count, index) => {
    if (!count) return;
    const bar = byId("activity").appendChild(placed("", bars > 1 ? index / (bars - 1) : 1));
    bar.style.height = percent(Math.sqrt(count / most));
  });
  // A mark where a silence was cut, and the first day of each month or year, thinned until the labels have room.
  const digits = days.length > 900 ? 4 : 7;
  let free = 0;
  days.forEach((day, index) => {
    const [label, at] = [day.slice(0, digits), index / Math.max(1, days.length - 1)];
    if (Date.parse(day) - Date.parse(days[index - 1]) > DAY_MS) byId("activity").append(placed("cut", at));
    if (label === days[index - 1]?.slice(0, digits) || at < free || at > 0.9) return;
    byId("ticks").appendChild(placed("", at)).append(label);
    free = at + 0.16;
  });
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!data || event.target.closest("dialog, form")) return;
  if (event.key === "/" && event.target !== search && event.target !== byId("day")) search.focus();
  else if (event.key === "Escape" && view.open && event.target !== search) unchoose();
  else if (step && event.target.matches(".row, .note")) {
    const rows = [...document.querySelectorAll(".row, .note")];
    rows[rows.indexOf(event.target) + step]?.focus();
  } else return;
  event.preventDefault();
}

/** A choice that the address names stays on offer, so that an empty page shows why. */
function offer(name, values, label = (value) => value) {
  const select = byId(name);
  const offered = [...new Set([...values, view[name]])].filter(Boolean).map((value) => new Option(label(value), value));
  select.replaceChildren(select.options[0], ...offered.sort((one, other) => one.text.localeCompare(other.text)));
  select.hidden = !view[name] && offered.length < (name === "project" ? 1 : 2);
}

/** Draw everything, with new data if there is any. */
function show(loaded) {
  if (loaded) load(loaded);
  offer("person", data.facts.map(personOf), (name) => (name === "user" ? "The user" : name));
  offer("topic", data.facts.map((fact) => fact.topic), titleOf);
  offer("project", data.facts.map((fact) => fact.project));
  for (const name of FILTERS) if (byId(name).value !== view[name]) byId(name).value = view[name];
  slider.max = days.length - 1;
  const focused = document.activeElement;
  const [row, wasInPanel] = [focused.dataset.id, detail.contains(focused)];
  drawAxis();
  render();
  writeAddress();
  (wasInPanel ? detail : rowOf(row))?.focus({ preventScroll: true });
}

function goTo(day) {
  view.day = day < data.today ? day : "";
  render();
}

for (const name of FILTERS) {
  byId(name).oninput = () => {
    view[name] = byId(name).value;
    render();
    writeAddress();
  };
}
slider.oninput = () => goTo(days[slider.value]);
slider.onchange = writeAddress;
byId("day").oninput = ({ target }) => {
  const day = dayFrom(target.value);
  target.ariaInvalid = String(!day);
  if (!day) return;
  goTo(day);
  writeAddress();
};
byId("day").onblur = ({ target }) => Object.assign(target, { value: shownDay(), ariaInvalid: "false" });
byId("latest").onclick = () => {
  slider.focus();
  goTo(data.today);
  writeAddress();
};
document.addEventListener("keydown", onKey);
window.addEventListener("popstate", onHistory);
