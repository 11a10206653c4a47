// The data, and what was known on a day. Days are ISO strings, so they compare as text.

const DAY_MS = 86_400_000;
const LONGEST_GAP = 60; // days: a longer silence is cut, so that one message from 1970 doesn't take the whole axis
let data, days, itemsById;

function load(loaded) {
  data = loaded;
  data.facts.reverse(); // the latest first
  itemsById = new Map([...data.facts, ...Object.values(data.reflection).flat()].map((item) => [item.id, item]));
  days = calendar();
}

function calendar() {
  const eventful = new Set([data.today]);
  for (const fact of data.facts) {
    for (const [day] of fact.states) eventful.add(day);
    for (const [, day] of fact.said ?? []) eventful.add(day);
  }
  for (const row of Object.values(data.reflection).flat()) eventful.add(row.known);
  const stops = [...eventful].sort().map(Date.parse);
  const all = [];
  stops.forEach((stop, index) => {
    const end = Math.min(stops[index + 1] ?? stop + DAY_MS, stop + LONGEST_GAP * DAY_MS);
    for (let at = stop; at < end; at += DAY_MS) all.push(new Date(at).toISOString().slice(0, 10));
  });
  return all;
}

/** The last stop of the axis that is no later than the day. */
function stopAt(day) {
  let low = 0;
  let high = days.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (days[middle] <= day) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Where a day lies on the axis, from 0 to 1. */
const place = (day) => (days.length > 1 ? stopAt(day) / (days.length - 1) : 1);

function stateOn(fact, day) {
  return fact.states.findLast(([from]) => from <= day)?.[1];
}

function passagesOn(fact, day) {
  const backing = (fact.said ?? []).filter(([, from, until]) => from <= day && !(until <= day));
  return backing.map(([number]) => data.passages[number]);
}

/** The facts whose state on that day points at this one, by `successor`, `rival`, `challenger` or `doubter`. */
function pointingAt(fact, relation, day) {
  return data.facts.filter((other) => stateOn(other, day)?.[relation]?.id === fact.id);
}

/** The ids on both sides of each dispute and doubt that no person has settled, the archived ones too. */
function unsettledOn(day) {
  const ids = new Set();
  for (const fact of data.facts) {
    const state = stateOn(fact, day);
    if (!state || state.status === "retracted") continue;
    for (const other of [state.rival, state.challenger, state.doubter]) if (other) ids.add(fact.id).add(other.id);
  }
  return ids;
}

const byId = (id) => document.getElementById(id);
const dayOf = (passage) => passage.when.slice(0, 10);
const titleOf = (key) => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** An element. Its children are nodes or text, and never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const span = (className, ...children) => element("span", { className }, ...children);
const button = (className, onclick, ...children) =>
  element("button", { type: "button", className, onclick }, ...children);
