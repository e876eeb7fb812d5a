// The selection, which lives in the address, and the links that change it.

let selection = {},
  lastSeries = null;

function address(changes) {
  const entries = Object.entries({ ...selection, ...changes }).filter(([, value]) => value !== null && value !== "");
  return `#${new URLSearchParams(entries)}`;
}

// Consecutive changes of one `series`, such as arrow keys, share an entry of the history, so that Back undoes them all.
function select(changes, series = null) {
  const next = address(changes);
  if (next !== address({})) {
    history[series && series === lastSeries ? "replaceState" : "pushState"](null, "", next);
    lastSeries = series;
  }
  show(next);
}

function onHashChange() {
  lastSeries = null;
  show();
}

// A setting as a whole number below `limit`, or null.
const chosenIndex = (key, limit) =>
  /^\d+$/.test(selection[key]) && selection[key] < limit ? Number(selection[key]) : null;

function link(changes, children, attributes = {}) {
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // opens elsewhere
    event.preventDefault();
    select(changes);
  }
  return html("a", { href: address(changes), "data-key": JSON.stringify(changes), onclick, ...attributes }, children);
}

const atPosition = (t) => ({ view: "predictions", t, from: null });
