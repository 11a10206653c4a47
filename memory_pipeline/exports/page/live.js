// The page on a server: it follows the memory, and with an owner's token it changes it.

const POLL_MS = 3000;
const REVIEW_AT_FIRST = 3;
const MATTERS = {
  profile_change: ["Change to the profile", "Use the new one", "Keep the old one"],
  dispute: ["Dispute", "The later is right", "The earlier is right"],
  doubt: ["Possible change", "It has changed", "Both hold"],
  quarantined: ["Held back", "Keep it", "Dismiss"],
};
let [token, space, isOwner, version, asked, timer] = ["", "", false, "", 0, null];

class Refusal extends Error {}

async function request(verb, path, body) {
  const headers = { Authorization: `Bearer ${encodeURI(token)}` };
  const response = await fetch(`v1/spaces${path}`, { method: verb, headers, body: body && JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Refusal(answer.error), { status: response.status });
  return answer;
}

const inSpace = (verb, path, body) => request(verb, `/${encodeURIComponent(space)}/${path}`, body);
const explained = (error) => (error instanceof Refusal ? error.message : "The server does not answer.");

/** A slow answer lengthens the pause, so that an open page never takes much of the server's time. */
async function refresh() {
  clearTimeout(timer);
  const [turn, start] = [++asked, performance.now()];
  try {
    const query = new URLSearchParams({ sensitive: byId("sensitive").checked, unless: version });
    const answer = await inSpace("GET", `timeline?${query}`);
    if (turn !== asked) return; // A later request has overtaken it.
    byId("trouble").textContent = "";
    version = answer.version;
    if (answer.page) {
      document.body.classList.remove("unready");
      show(answer.page);
      renderReview();
    }
  } catch (error) {
    if (turn !== asked) return;
    if (error.status === 401) return leave(error.message);
    byId("trouble").textContent = explained(error);
  }
  timer = setTimeout(() => document.hidden || refresh(), Math.max(POLL_MS, 5 * (performance.now() - start)));
}

/** Makes a change. If it gives a fact, that one is opened. */
async function change(path, body = {}) {
  const answer = await inSpace("POST", path, body);
  await refresh();
  if (answer.quote) choose(answer.id);
}

function atOnce(label, path) {
  async function onclick({ target }) {
    target.disabled = true;
    await change(path).catch((error) => notify(explained(error)));
    target.disabled = false;
  }
  return button("action", onclick, label);
}

/** A dialog that stays open, with the reason, if the server refuses. `act` gets what was typed. */
function ask({ title, explanation, field, text = "", verb, act }) {
  const dialog = byId("dialog");
  const typed = field && element("textarea", { value: text, rows: 3, required: true, dir: "auto" });
  const error = element("p", { className: "error", role: "alert" });
  const submit = act && element("button", { className: "action main" }, verb);
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      await act(typed?.value);
      dialog.close();
      if (view.open) detail.focus({ preventScroll: true });
    } catch (failure) {
      error.textContent = explained(failure);
      submit.disabled = false;
    }
  }
  const cancel = button("action", () => dialog.close(), act ? "Cancel" : "Close");
  const parts = [
    element("h2", { id: "question" }, title),
    ...explanation.filter(Boolean).map((each) => element("p", { dir: "auto" }, each)),
    field && element("label", {}, field, typed),
    error,
    element("p", { className: "actions" }, cancel, submit),
  ];
  dialog.replaceChildren(element("form", { className: "ask", onsubmit }, parts));
  dialog.showModal();
}

const notify = (reason) => ask({ title: "Nothing was changed", explanation: [reason] });

actions.onFact = (fact, state) => {
  if (!isOwner || state.status === "retracted") return null;
  const correct = () =>
    ask({
      title: "Correct this fact",
      explanation: ["Your words take its place, as a confirmed fact. The old one stays in the history."],
      field: "What is so",
      text: state.quote,
      verb: "Correct",
      act: (text) => change(`facts/${fact.id}/correct`, { text }),
    });
  const retract = () =>
    ask({
      title: "Retract this fact",
      explanation: [`“${state.quote}”`, "It ceases to be a fact, and what it replaced stands again. The message stays."],
      field: "Reason",
      verb: "Retract",
      act: (reason) => change(`facts/${fact.id}/retract`, { reason }),
    });
  const holds = state.status !== "superseded";
  const offered = [holds && atOnce("Confirm", `facts/${fact.id}/confirm`), holds && button("action", correct, "Correct…")];
  return element("p", { className: "actions" }, offered, button("action", retract, "Retract…"));
};

actions.onMessage = (passage) => {
  async function forget() {
    const chosen = { evidence_id: passage.id };
    const plan = await inSpace("POST", "forget", { ...chosen, dry_run: true });
    ask({
      title: "Forget this message",
      explanation: [
        `“${passage.quote}”`,
        "The whole message is erased, with every fact that rests on it alone. This can't be undone.",
        plan.echoes.length > 0 && `Its words recur in ${counted(plan.echoes.length, "other message")}, which will stay.`,
        plan.files.length > 0 && `Your own file still holds it: ${plan.files.join(", ")}`,
      ],
      verb: "Forget",
      act: async () => {
        await change("forget", chosen);
        if (view.open && !itemsById.has(view.open)) unchoose();
      },
    });
  }
  return isOwner && button("link danger", () => forget().catch((error) => notify(explained(error))), "Forget…");
};

function reviewItem(item) {
  const [title, accept, refuse] = MATTERS[item.kind];
  const id = encodeURIComponent(item.id);
  const withCondition = () =>
    ask({
      title: "Keep this number",
      explanation: [`“${item.quote}”`],
      field: "Under what conditions does it hold?",
      verb: "Keep it",
      act: (condition) => change(`facts/${id}/confirm`, { condition }),
    });
  const accepting = item.needs_condition ? button("action", withCondition, `${accept}…`) : atOnce(accept, `facts/${id}/confirm`);
  const earlier = item.against && button("link", () => choose(item.against.id), item.against.quote);
  const subject = itemsById.get(item.against?.id)?.subject;
  const whose = subject && element("b", {}, `${subject} `);
  const told = element(
    "div",
    {},
    element("p", {}, span("tag disputed", title), " ", whose, item.quote, " ", span("muted", item.day)),
    earlier && element("p", { className: "muted" }, `Earlier, on ${item.against.day}: `, earlier),
    item.reason && element("p", { className: "muted" }, item.reason),
  );
  const choices = isOwner && element("p", { className: "actions" }, accepting, atOnce(refuse, `review/${id}/dismiss`));
  return element("div", { className: "matter" }, told, choices);
}

function renderReview() {
  byId("review").hidden = !data.review.length;
  byId("review").replaceChildren(group("review", "To review", data.review, REVIEW_AT_FIRST, reviewItem, renderReview));
}

async function enter(given) {
  token = given.trim();
  let spaces = [];
  try {
    for (let cursor = ""; cursor !== null; ) {
      const page = await request("GET", `?limit=1000${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
      [spaces, cursor] = [[...spaces, ...page.items], page.next_cursor];
    }
  } catch (error) {
    byId("entrance").hidden = false;
    byId("refusal").textContent = explained(error);
    return;
  }
  sessionStorage.setItem("token", token);
  isOwner = spaces[0]?.scope === "owner";
  const names = spaces.map((each) => each.space);
  if (!names.includes(view.space)) view.space = names.includes("default") ? "default" : (names[0] ?? "default");
  if (space !== view.space) document.body.classList.add("unready"); // No button may act on another space.
  [space, version] = [view.space, ""];
  byId("space").replaceChildren(...names.map((name) => new Option(name, name, false, name === view.space)));
  byId("space").hidden = names.length < 2;
  byId("entrance").hidden = true;
  byId("account").hidden = false;
  byId("trouble").textContent = "Loading…";
  await refresh();
}

/** Reloading leaves nothing of the memory in the page. */
function leave(reason = "") {
  sessionStorage.removeItem("token");
  sessionStorage.setItem("refusal", reason);
  location.reload();
}

document.body.classList.add("unready");
document.querySelector("main").before(byId("review"));
document.body.prepend(Object.assign(byId("account"), { hidden: true }));
byId("entrance").onsubmit = (event) => {
  event.preventDefault();
  enter(byId("token").value);
};
byId("leave").onclick = () => leave();
byId("sensitive").onchange = refresh;
byId("space").onchange = () => {
  location.hash = new URLSearchParams({ space: byId("space").value });
};
window.addEventListener("hashchange", () => data && view.space !== space && enter(token));
document.addEventListener("visibilitychange", () => data && !document.hidden && refresh());
readAddress();
byId("refusal").textContent = sessionStorage.getItem("refusal");
sessionStorage.removeItem("refusal");
if (sessionStorage.getItem("token")) enter(sessionStorage.getItem("token"));
else byId("entrance").hidden = false;
