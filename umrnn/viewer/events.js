// The events view: every event of the SN files, between the fan-in and the fan-out of the chosen one.

const SECTIONS = [
  ["Inputs", 0, V],
  ["Hidden", FIRST_HIDDEN, 2 * H],
  ["Outputs", FIRST_OUTPUT, V],
];
const MAX_FAN = 1000;

// Each event's patterns, strongest first. A recurrent pattern is stored once, and stands here with its mirror.
function fans() {
  const sources = unpack(data.sources, Int32Array),
    destinations = unpack(data.destinations, Int32Array);
  const into = range(EVENTS).map(() => []),
    outOf = range(EVENTS).map(() => []),
    strengths = unpack(data.strengths, Float64Array);
  const add = (pattern) => {
    into[pattern.destination].push(pattern);
    outOf[pattern.source].push(pattern);
  };
  strengths.forEach((strength, n) => {
    const source = sources[n],
      destination = destinations[n];
    add({ source, destination, strength });
    if (isHidden(source) && isHidden(destination)) {
      add({ source: opposite(source), destination: opposite(destination), strength, mirror: true });
    }
  });
  return { into, outOf, strengths };
}

// The value of `ablate` for the weight behind a pattern.
function partName({ source, destination }) {
  if (!isHidden(source)) return `x-${source}-${neuronOf(destination)}`;
  return isHidden(destination)
    ? `h-${neuronOf(source)}-${neuronOf(destination)}`
    : `y-${neuronOf(source)}-${destination - FIRST_OUTPUT}`;
}

// A single character finds that symbol; anything longer is looked for in the names.
function matches(event, query) {
  if ([...query].length === 1)
    return (
      shortName(event) === `'${query}'` ||
      String(data.symbols[event % FIRST_OUTPUT]) === String(new TextEncoder().encode(query))
    );
  return data.names[event].toLowerCase().includes(query.toLowerCase());
}

const eventsView = {
  title: "Events",
  element: "events",
  search: "search",
  help: [
    ["← → ↑ ↓", "move"],
    ["i o", "follow the strongest pattern in or out"],
    ["- +", "strength"],
    ["/", "search"],
  ],
  keys: {
    ArrowLeft: () => eventsView.move(-1),
    ArrowRight: () => eventsView.move(1),
    ArrowUp: () => eventsView.move(-eventsView.columns()),
    ArrowDown: () => eventsView.move(eventsView.columns()),
    i: () => eventsView.choose(eventsView.kept(eventsView.into[eventsView.event])[0]?.source),
    o: () => eventsView.choose(eventsView.kept(eventsView.outOf[eventsView.event])[0]?.destination),
    "-": () => eventsView.filter("stepDown"),
    "+": () => eventsView.filter("stepUp"),
    Escape: () => select({ q: null, least: null }),
  },

  start() {
    Object.assign(this, fans());
    this.chips = range(EVENTS).map((event) =>
      html("button", { tabindex: -1, title: data.names[event], onclick: () => this.choose(event) }, shortName(event)),
    );
    this.counts = SECTIONS.map(() => html("span", { class: "hint" }));
    SECTIONS.forEach(([title, first, size], n) =>
      $("event-list").append(
        html("h3", {}, `${title}  `, this.counts[n]),
        html("div", { class: "chips" }, this.chips.slice(first, first + size)),
      ),
    );
    Object.assign($("strength"), {
      max: Math.ceil(this.strengths[0] ?? 1),
      step: this.strengths.every(Number.isInteger) ? 1 : 0.1,
    });
    $("strength").oninput = () => select({ least: $("strength").value }, true);
    $("search").oninput = () => select({ q: $("search").value }, true);
    $("search").onkeydown = ({ key }) => {
      if (key !== "Enter") return;
      this.choose(this.found[0]);
      $("event-list").focus();
    };
  },

  kept(patterns) {
    return patterns.filter(({ strength }) => strength >= this.least);
  },

  choose(event, small = false) {
    if (event !== undefined) select({ event: data.names[event] }, small);
  },

  columns() {
    return getComputedStyle(this.chips[this.event].parentNode).gridTemplateColumns.split(" ").length;
  },

  move(step) {
    this.choose(this.found[clamp(this.found.indexOf(this.event) + step, 0, this.found.length - 1)], true);
  },

  filter(method) {
    $("strength")[method]();
    $("strength").oninput();
  },

  show() {
    if (!this.chips) this.start();
    const query = selection.q ?? "",
      named = data.names.indexOf(selection.event),
      before = this.event;
    const weight = (event) => this.outOf[event].reduce((sum, { strength }) => sum + strength, 0);
    this.least = Number(selection.least) || 0;
    this.event = named >= 0 ? named : FIRST_HIDDEN + (Best.indices(range(2 * H, FIRST_HIDDEN).map(weight), 1)[0] ?? 0);
    this.found = range(EVENTS).filter((event) => matches(event, query));
    if ($("search").value !== query) $("search").value = query;
    $("least").value = $("strength").value = this.least;
    const strong = this.strengths.filter((strength) => strength >= this.least).length;
    const left =
      data.patternCount > this.strengths.length
        ? `; this page holds the strongest ${count(this.strengths.length)}`
        : "";
    $("pattern-count").textContent = `${count(strong)} of ${count(data.patternCount)} patterns${left}`;
    this.showChips();
    this.showChosen();
    this.showFan("fan-in", "Fan-in", this.into, "source");
    this.showFan("fan-out", "Fan-out", this.outOf, "destination");
    if (this.event !== before) this.chips[this.event].scrollIntoView({ block: "nearest" });
  },

  showChips() {
    const found = new Set(this.found);
    const connected = range(EVENTS).map((e) =>
      [this.into, this.outOf].some((fan) => fan[e][0]?.strength >= this.least),
    );
    this.chips.forEach((chip, event) => {
      chip.hidden = !found.has(event);
      chip.className = connected[event] ? "" : "greyed";
    });
    for (const { source } of this.kept(this.into[this.event])) this.chips[source].classList.add("source");
    for (const { destination } of this.kept(this.outOf[this.event]))
      this.chips[destination].classList.add("destination");
    this.chips[this.event].classList.add("chosen");
    SECTIONS.forEach(([, first, size], n) => {
      const events = range(size, first),
        shown = events.filter((event) => found.has(event)).length;
      const matching = shown < size ? `, ${shown} found` : "";
      this.counts[n].textContent =
        `${events.filter((event) => connected[event]).length}/${size} with patterns${matching}`;
    });
  },

  showChosen() {
    const { event } = this,
      neuron = neuronOf(event);
    const actions = isHidden(event)
      ? [" · ", link({ view: "predictions", neuron, ablate: `n-${neuron}-0` }, "see it on the text")]
      : [];
    $("chosen").replaceChildren(
      html("h2", {}, `"${data.names[event]}"`),
      hint(`event ${event + 1} of ${EVENTS} · resting support ${count(supports[event])}`, actions),
    );
  },

  showFan(id, title, fan, end) {
    const patterns = this.kept(fan[this.event]),
      strongest = patterns[0]?.strength;
    const rows = patterns
      .slice(0, MAX_FAN)
      .map((pattern) => [
        [
          eventLink(pattern[end], data.names[pattern[end]]),
          pattern.mirror ? html("span", { class: "hint" }, " mirror") : "",
        ],
        meter(pattern.strength / strongest, end),
        count(pattern.strength),
        link({ view: "predictions", ablate: partName(pattern) }, "ablate"),
      ]);
    const size = `${count(patterns.length)} pattern${patterns.length === 1 ? "" : "s"}`;
    $(id).replaceChildren(
      html("h2", {}, html("i", { class: `swatch ${end}` }), `${title}  `, html("span", { class: "hint" }, size)),
      rows.length
        ? table("", [end, "", "strength", ""], rows, [2, 3])
        : hint(`No pattern has this event as its ${end === "source" ? "destination" : "source"}.`),
      patterns.length > MAX_FAN ? hint(`The strongest ${count(MAX_FAN)} are listed.`) : "",
    );
  },
};
