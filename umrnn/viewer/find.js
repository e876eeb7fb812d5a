// The Find box: it counts and highlights the matches, steps through them, and remembers where it set out.

const finder = {
  query: "",
  matches: [], // the first and last place of each, in `shown`
  origin: null,

  start() {
    $("find").addEventListener("input", () => select({ find: $("find").value }, "find"));
    $("find").addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && this.go(shiftKey ? -1 : 1));
    $("find-previous").addEventListener("click", () => this.go(-1));
    $("find-next").addEventListener("click", () => this.go(1));
  },

  // Matches are sought in bytes, held one to a character of a string, since the text need not be UTF-8.
  search(query) {
    const wanted = Array.from(new TextEncoder().encode(query), (byte) => String.fromCharCode(byte)).join("");
    const pieces = shown.map(({ symbol, opens }) => (opens ? "\n" : "") + SYMBOLS[symbol] + (data.isSpaced ? " " : ""));
    const text = pieces.join(""),
      placeOf = pieces.flatMap(({ length }, place) => Array(length).fill(place));
    const matches = [];
    for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + wanted.length))
      matches.push({ first: placeOf[at], last: placeOf[at + wanted.length - 1] });
    return matches;
  },

  // A match stands for the prediction of its last symbol.
  positionOf: ({ last }) => nearestScored(shown[last].t),

  go(direction) {
    const positions = this.matches.map(this.positionOf),
      { t } = textPanel;
    if (!positions.length) return;
    const next =
      direction > 0
        ? (positions.find((position) => position > t) ?? positions[0])
        : (positions.findLast((position) => position < t) ?? positions.at(-1));
    this.origin ??= t;
    select(atPosition(next), "find");
  },

  show(t) {
    const query = selection.find ?? "";
    if (query !== this.query) Object.assign(this, { query, matches: query ? this.search(query) : [] });
    if ($("find").value !== query) $("find").value = query;
    if (!query || t === this.origin) this.origin = null;
    const { length } = this.matches,
      current = this.matches.findIndex((match) => this.positionOf(match) === t);
    const tally = current < 0 ? `${count(length)} found` : `${count(current + 1)} of ${count(length)}`;
    const back = this.origin === null ? [] : [" · ", link(atPosition(this.origin), `back to ${count(this.origin)}`)];
    fill($("found"), query ? [length ? tally : "Not found", back] : []);
    $("find-previous").disabled = $("find-next").disabled = !length;
    textPanel.highlight(this.matches);
  },
};
