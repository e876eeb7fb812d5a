// The events view: every event of the SN files, between the fan-in and the fan-out of the chosen one.

const SECTIONS = [
  ["Inputs", 0, FIRST_HIDDEN],
  ["Hidden", FIRST_HIDDEN, FIRST_OUTPUT - FIRST_HIDDEN],
  ["Outputs", FIRST_OUTPUT, data.outputNames.length],
];
const MAX_FAN = 1000;

// Each event's patterns, strongest first. A pattern between hidden events is stored once, and stands here with its mirror.
function fans(strengths) {
  const { events } = data,
    [sources, gates, destinations] = [events.sources, events.gates, events.destinations].map((packed) =>
      unpack(packed, Int32Array),
    );
  const into = eventNames.map(() => []),
    outOf = eventNames.map(() => []);
  function add(pattern) {
    into[pattern.destination].push(pattern);
    outOf[pattern.source].push(pattern);
    outOf[pattern.gate]?.push(pattern);
  }
  strengths.forEach((strength, n) => {
    const [source, gate, destination] = [sources[n], gates[n], destinations[n]];
    add({ source, gate, destination, strength });
    if (isHidden(source) && isHidden(destination))
      add({ source: opposite(source), gate, destination: opposite(destination), strength, mirror: true });
  });
  return { into, outOf };
}

// A single character finds that symbol; anything longer is looked for in the names.
function matches(event, query) {
  if ([...query].length !== 1) return eventNames[event].toLowerCase().includes(query.toLowerCase());
  const hexadecimal = Array.from(new TextEncoder().encode(query), (byte) => byte.toString(16).padStart(2, "0"));
  return [query, `0x${hexadecimal.join("").toUpperCase()}`].includes(unquoted(shortName(event)));
}

const eventsView = {
  title: "Events",
  element: "events",
  home: "event-list",
  search: "search",
  help: [
    ["← → ↑ ↓", "move"],
    ["i o", "follow the strongest pattern in or out"],
    ["- +", "strength"],
    ["/", "search"],
    ["Esc", "clear"],
  ],
  keys: {
    ArrowLeft: () => eventsView.move(-1),
    ArrowRight: () => eventsView.move(1),
    ArrowUp: () => eventsView.move(-eventsView.columns()),
    ArrowDown: () => eventsView.move(eventsView.columns()),
    i: () => eventsView.choose(eventsView.listed(eventsView.into)[0]?.source),
    o: () => eventsView.choose(eventsView.listed(eventsView.outOf)[0]?.destination),
    "-": () => eventsView.filter("stepDown"),
    "+": () => eventsView.filter("stepUp"),
    Escape: () => select({ q: null, least: null }),
  },

  start() {
    this.supports = unpack(data.events.supports, Float64Array);
    this.strengths = unpack(data.events.strengths, Float64Array);
    Object.assign(this, fans(this.strengths));
    const hidden = range(FIRST_OUTPUT - FIRST_HIDDEN, FIRST_HIDDEN),
      outflow = (event) => sum(this.outOf[event].map(({ strength }) => strength));
    this.busiest = hidden[Best.indices(hidden.map(outflow), 1)[0] ?? 0];
    this.chips = eventNames.map((title, event) =>
      html("button", { tabindex: -1, title, onclick: () => this.choose(event) }, shortName(event)),
    );
    this.counts = SECTIONS.map(() => aside());
    SECTIONS.forEach(([title, first, size], n) => {
      const chips = this.chips.slice(first, first + size),
        style = `--glyphs: ${largest(chips.map(({ textContent }) => textContent.length))}`;
      $("event-list").append(
        html("h3", {}, `${title}  `, this.counts[n]),
        html("div", { class: "chips", style }, chips),
      );
    });
    $("strength").max = Math.ceil(this.strengths[0] ?? 1);
    $("strength").step = this.strengths.every(Number.isInteger) ? 1 : 0.1;
    $("strength").addEventListener("input", () => select({ least: $("strength").value }, "filter"));
    $("search").addEventListener("input", () => select({ q: $("search").value }, "search"));
    $("search").addEventListener("keydown", ({ key }) => {
      if (key !== "Enter") return;
      this.choose(this.found[0]);
      $("event-list").focus();
    });
  },

  // The chosen event's patterns in one direction, as far as they pass the filter.
  listed(fan) {
    return fan[this.event].filter(({ strength }) => strength >= this.least);
  },

  choose(event, series) {
    if (event !== undefined) select({ event: eventNames[event] }, series);
  },

  columns() {
    return getComputedStyle(this.chips[this.event].parentNode).gridTemplateColumns.split(" ").length;
  },

  move(step) {
    const visible = range(eventNames.length).filter((event) => !this.chips[event].hidden);
    this.choose(visible[clamp(visible.indexOf(this.event) + step, 0, visible.length - 1)], "move");
  },

  filter(method) {
    $("strength")[method]();
    select({ least: $("strength").value }, "filter");
  },

  show() {
    const query = selection.q ?? "",
      { patterns } = data.events;
    this.least = Number(selection.least) || 0;
    this.event = eventNumbers.get(selection.event) ?? this.busiest;
    this.found = range(eventNames.length).filter((event) => matches(event, query));
    if ($("search").value !== query) $("search").value = query;
    $("least").value = $("strength").value = this.least;
    const strong = this.strengths.filter((strength) => strength >= this.least).length;
    this.limit =
      patterns > this.strengths.length ? ` This page holds the strongest ${count(this.strengths.length)}.` : "";
    fill($("pattern-count"), `${count(strong)} of ${count(patterns)} patterns.${this.limit}`);
    const [incoming, outgoing] = [this.listed(this.into), this.listed(this.outOf)];
    this.showChips(incoming, outgoing);
    this.showChosen();
    this.showFan($("fan-in"), "Fan-in", "source", incoming, this.into[this.event].length);
    this.showFan($("fan-out"), "Fan-out", "destination", outgoing, this.outOf[this.event].length);
    reveal(this.chips[this.event], $("event-list"));
  },

  showChips(incoming, outgoing) {
    const found = new Set(this.found);
    const connected = eventNames.map((_, e) =>
      [this.into, this.outOf].some((fan) => fan[e][0]?.strength >= this.least),
    );
    this.chips.forEach((chip, event) => {
      chip.hidden = !found.has(event) && event !== this.event;
      chip.className = connected[event] ? "" : "greyed";
    });
    for (const { source } of incoming) this.chips[source].classList.add("source");
    for (const { destination } of outgoing) this.chips[destination].classList.add("destination");
    this.chips[this.event].classList.add("chosen");
    SECTIONS.forEach(([, first, size], n) => {
      const events = range(size, first),
        matching = events.filter((event) => found.has(event)).length;
      const tally = `${events.filter((event) => connected[event]).length}/${size} with patterns`;
      fill(this.counts[n], tally, matching < size ? `, ${matching} found` : "");
    });
  },

  showChosen() {
    const { event } = this,
      unit = isHidden(event) ? unitNumbers.get(unsigned(event)) : undefined;
    const onText = () =>
      link({ view: "predictions", neuron: unit, ablate: partKey(neuronPart(unit)) }, "see it on the text");
    const facts = `event ${event + 1} of ${eventNames.length} · resting support ${count(this.supports[event])}`;
    fill(
      $("chosen"),
      html("h2", {}, `"${eventNames[event]}"`),
      hint(facts, unit === undefined ? [] : [" · ", onText()]),
    );
  },

  // `patterns` are those of `total` that pass the filter, and `end` is their far end.
  showFan(panel, title, end, patterns, total) {
    const rows = patterns.slice(0, MAX_FAN).map((pattern) => {
      const part = partBehind(pattern),
        partner = pattern.gate === this.event ? pattern.source : pattern.gate;
      return [
        [
          eventLink(pattern[end], eventNames[pattern[end]]),
          partner < 0 ? [] : aside(" with ", eventLink(partner)),
          pattern.mirror ? aside(" mirror") : [],
        ],
        meter(pattern.strength / patterns[0].strength, end),
        count(pattern.strength),
        part ? link({ view: "predictions", ablate: partKey(part) }, "ablate") : "",
      ];
    });
    const weaker = total - patterns.length,
      showAll = link({ least: null }, "Show all");
    fill(
      panel,
      html("h2", {}, html("i", { class: `swatch ${end}` }), `${title}  `, aside(counted(total, "pattern"))),
      weaker ? hint(`The filter hides ${count(weaker)} weaker than ${this.least}. `, showAll) : [],
      total ? [] : hint(this.limit ? `None here.${this.limit}` : "This event has none."),
      rows.length ? table("", [end, "", "strength", ""], rows, [2, 3]) : [],
      patterns.length > MAX_FAN ? hint(`The strongest ${count(MAX_FAN)} are listed.`) : [],
    );
  },
};
