// The text, a page at a time, coloured by surprisal or by a neuron.

const PAGE = 4096,
  MAX_UTF8_BYTES = 4;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
// The darkest colour is the text's own 99th percentile, so that a memorised text shows its weak spots too.
const FULL_BITS = Number(surprisal[ranking[Math.floor(0.01 * ranking.length)]]?.toPrecision(1)) || 1;
const shade = (bits) => 0.8 * Math.min(1, bits / FULL_BITS || 0);

// A language model's symbol is shown once, where it is predicted. Any other model's target stands beside its input.
const PREDICTS_INPUTS =
  !targetVectors && range(POSITIONS).every((t) => isLast(t) || targetLabel(t) === inputLabel(t + 1));
const SYMBOLS = [...data.inputs.symbols, ...data.outcomes.symbols]; // each a string, with a character for each byte
const bytesOf = (symbol) => Array.from(symbol, (character) => character.charCodeAt(0));
const symbolAt = (place) => SYMBOLS[shown[place]?.symbol];

// Each symbol on show, with the positions that predict it (`t`) and read it, and whether it opens a sequence.
const shown = range(POSITIONS).flatMap((t) => {
  const input = { symbol: tokens[t], t, read: t, opens: starts.has(t) };
  if (!PREDICTS_INPUTS) return [{ ...input, predicted: targets[t] >= 0 }];
  const target = {
    symbol: data.inputs.symbols.length + targets[t],
    t,
    read: isLast(t) ? null : t + 1,
    predicted: true,
  };
  return [...(input.opens ? [input] : []), ...(targets[t] >= 0 ? [target] : [])];
});

// The first scored position from t on (1) or back (-1), or else the last one that way.
function nearestScored(t, direction = 1) {
  while (targets[t] < 0) t += direction;
  return clamp(t, scored[0], scored.at(-1));
}

// The character that starts at a place, and how many symbols it takes. Null where the bytes are not UTF-8.
function characterAt(place, symbolAt) {
  const bytes = [];
  for (let length = 1; length <= MAX_UTF8_BYTES && symbolAt(place + length - 1); length++) {
    bytes.push(...bytesOf(symbolAt(place + length - 1)));
    try {
      return [utf8.decode(Uint8Array.from(bytes)), length];
    } catch {} // a longer run may be a character
  }
  return [null, 1];
}

// One element for each symbol. A character stands at its first byte, and each further byte is a dot.
function glyphs(first, stop, symbolAt) {
  const spans = [];
  while (first + spans.length < stop) {
    const place = first + spans.length,
      [character, length] = characterAt(place, symbolAt);
    const hexadecimal = () => bytesOf(symbolAt(place)).map((byte) => byte.toString(16).padStart(2, "0"));
    if (character === "\n") spans.push(html("span", { class: "newline" }, character));
    else if (character !== null && (character === "\t" || !/\p{C}/u.test(character)))
      spans.push(html("span", {}, character));
    else spans.push(html("span", { class: "code" }, hexadecimal()));
    for (let more = 1; more < length; more++) spans.push(html("span", { class: "continued" }));
  }
  return spans.slice(0, stop - first);
}

const textPanel = {
  first: 0,
  spans: [],
  underlined: [],

  start() {
    this.drawOverview();
    $("text").classList.toggle("words", data.isSpaced || !PREDICTS_INPUTS);
    $("overview").addEventListener("click", ({ offsetX, target }) =>
      select(atPosition(nearestScored(Math.floor((offsetX / target.clientWidth) * POSITIONS)))),
    );
    $("text").addEventListener("click", ({ target }) => {
      const n = this.spans.indexOf(target);
      if (n >= 0) select(atPosition(nearestScored(shown[this.first + n].t)));
    });
  },

  drawOverview() {
    const bins = ($("overview").width = Math.min($("overview").width, POSITIONS)),
      binned = range(bins).map(() => []);
    for (const t of scored) binned[Math.floor((t * bins) / POSITIONS)].push(surprisal[t]);
    const pen = $("overview").getContext("2d"),
      colour = getComputedStyle($("text")).getPropertyValue("--surprise");
    binned.forEach((bits, x) => {
      pen.fillStyle = `rgb(${colour} / ${shade(sum(bits) / bits.length)})`;
      pen.fillRect(x, 0, 1, 1);
    });
  },

  move(steps) {
    select(atPosition(nearestScored(this.t + steps, Math.sign(steps) || 1)), "move");
  },

  // Go to the nearest symbol on the line above (-1) or below (1).
  changeLine(direction) {
    const box = (place) => this.spans[place - this.first]?.getClientRects()[0],
      here = box(this.place),
      lineHeight = parseFloat(getComputedStyle($("text")).lineHeight);
    const lines = (place) => Math.abs(Math.round((box(place).top - here.top) / lineHeight));
    const gap = (place) => (lines(place) ? Math.abs(box(place).left - here.left) : Infinity);
    let nearest = this.place,
      place = nearest;
    for (; box(place) && lines(place) < 2; place += direction) if (gap(place) < gap(nearest)) nearest = place;
    this.move(shown[clamp(nearest === this.place ? place : nearest, 0, shown.length - 1)].t - this.t);
  },

  show(t) {
    const place = shown.findLastIndex((symbol) => symbol.t === t),
      first = place - (place % PAGE);
    const isNew = !this.spans.length || first !== this.first;
    if (isNew) this.lay(first);
    if (isNew || this.neuron !== chosenIndex("neuron", UNITS)) this.colourBySurprisal();
    if (t !== this.t) this.underline([]);
    this.spans[this.place - first]?.classList.remove("chosen");
    Object.assign(this, { t, place });
    this.spans[place - first].classList.add("chosen");
    reveal(this.spans[place - first], $("text"));
  },

  lay(first) {
    const stop = Math.min(first + PAGE, shown.length),
      lines = [];
    Object.assign(this, { first, spans: glyphs(first, stop, symbolAt), highlighted: null });
    this.spans.forEach((span, n) => {
      const { t, opens, predicted } = shown[first + n];
      if (predicted && !PREDICTS_INPUTS) span.dataset.target = unquoted(targetLabel(t));
      if (opens || !n) lines.push([]);
      lines.at(-1).push(span);
    });
    fill(
      $("text"),
      lines.map((line) => html("div", {}, line)),
    );
    const extent = `Positions ${count(shown[first].t)} to ${count(shown[stop - 1].t)} of ${count(data.positions)}.`;
    const limit = data.positions > POSITIONS ? ` This page holds the first ${count(POSITIONS)}.` : "";
    fill($("paging"), limit || shown.length > PAGE ? extent + limit : []);
  },

  colourBySurprisal() {
    this.neuron = null;
    this.spans.forEach((span, n) => {
      const { t, predicted } = shown[this.first + n];
      span.style.backgroundColor = predicted ? tint("surprise", shade(surprisal[t])) : "";
      span.title = predicted ? `${targetLabel(t)} at position ${count(t)}: ${brief(surprisal[t])} bits` : "";
    });
    fill($("legend"), "surprisal  0", html("i", { class: "ramp surprise" }), `${counted(FULL_BITS, "bit")} or more`);
  },

  // Colour each symbol by the neuron's state once it is read. That runs the model over the page, so it can be paused.
  *colourByNeuron(neuron) {
    const page = shown.slice(this.first, this.first + this.spans.length),
      states = new Map();
    let t = page[0].t;
    for (const state of statesFrom(t)) {
      states.set(t, step(state.slice(), tokens[t])[neuron]);
      if (++t > page.at(-1).t + 1) break;
      yield states.size / page.length;
    }
    const limit = Math.max(1, largest([...states.values()]));
    this.neuron = neuron;
    this.spans.forEach((span, n) => {
      const value = states.get(page[n].read) ?? 0;
      span.style.backgroundColor = tint(value < 0 ? "low" : "high", (0.6 * Math.abs(value)) / limit);
      span.title = states.has(page[n].read) ? `${data.unitNames[neuron]} is then ${brief(value)}` : "";
    });
    const scale = [`−${brief(limit)}`, html("i", { class: "ramp neuron" }), `+${brief(limit)}  `];
    fill($("legend"), `state of ${data.unitNames[neuron]}  `, scale, link({ neuron: null }, "show surprisal"));
  },

  // Underline the symbols that were read by their effects, the latest first.
  underline(effects) {
    for (const span of this.underlined) span.style.boxShadow = "";
    const stop = this.place - this.first + (PREDICTS_INPUTS ? 0 : 1),
      most = largest(effects);
    this.underlined = this.spans.slice(Math.max(0, stop - effects.length), stop).reverse();
    this.underlined.forEach((span, d) => {
      span.style.boxShadow = `0 3px ${tint(side(effects[d]), Math.abs(effects[d]) / most)}`;
    });
  },

  highlight(matches) {
    if (matches === this.highlighted) return;
    this.highlighted = matches;
    const found = new Set(matches.flatMap(({ first, last }) => range(last + 1 - first, first)));
    this.spans.forEach((span, n) => span.classList.toggle("found", found.has(this.first + n)));
  },
};
