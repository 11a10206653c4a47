// The address keeps what is on screen, after its `#`, which a browser sends nowhere.

const FILTERS = ["search", "person", "topic", "project", "status"];
const view = {}; // the filters, `day`, `open` (an id) and the live page's `space`: each a string, or missing

/** The day that 2026-01-31, 2026/1/31 or 20260131 names, or else "". */
function dayFrom(text) {
  const [, ...parts] = text.trim().match(/^(\d{4})\D(\d\d?)\D(\d\d?)$/) ?? text.match(/^(\d{4})(\d\d)(\d\d)$/) ?? [];
  const day = parts.map((part) => part.padStart(2, "0")).join("-");
  return day && new Date(day).toJSON()?.startsWith(day) ? day : "";
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of [...FILTERS, "day", "open", "space"]) view[name] = given.get(name) ?? "";
  view.day = dayFrom(view.day);
}

/** Opening the panel adds one entry to the history, so that Back closes it. */
function writeAddress() {
  const address = (entries) => `#${new URLSearchParams(Object.entries(entries).filter(([, value]) => value))}`;
  try {
    if (view.open && history.state !== "open") {
      history.replaceState("behind the panel", "", address({ ...view, open: "" }));
      history.pushState("open", "", address(view));
    } else {
      history.replaceState(history.state, "", address(view));
    }
  } catch {
    // Browsers limit how often the address may change, and some allow no change in a file.
  }
}
