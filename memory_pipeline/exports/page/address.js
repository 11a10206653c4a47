// The address keeps what is on screen, after its `#`, which a browser sends nowhere.

const FILTERS = ["search", "person", "topic", "project", "status"];
const view = {}; // the filters, `day`, `open` (an id) and the live page's `space`: each a string, or missing

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of [...FILTERS, "day", "open", "space"]) view[name] = given.get(name) ?? "";
  if (!/^\d{4}-\d\d-\d\d$/.test(view.day) || Number.isNaN(Date.parse(view.day))) view.day = "";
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
