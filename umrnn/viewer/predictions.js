// The predictions view: the text, the diagram, and tables of what carried the chosen prediction.

const LISTED = { guesses: 4, symbols: 5, chains: 4, neurons: 5, patterns: 8 };
const SHOWN_NODES = 4,
  SLICE_MILLISECONDS = 30;

// The part that `ablate` names as kind-source-destination, if the model has it.
function chosenPart() {
  const [, kind, source, destination] = /^([xhyn])-(\d+)-(\d+)$/.exec(selection.ablate) ?? [];
  const exists = kind && source < (kind === "x" ? V : H) && destination < (kind === "y" ? V : H);
  return exists ? { kind, source: Number(source), destination: Number(destination) } : null;
}

// A part by its events, as patterns.sn names it.
function partLinks(part) {
  const { kind, source, destination } = part,
    weight = weightOf(part);
  if (kind === "n") return link({ neuron: source }, `h${source + 1}`);
  const from = kind === "x" ? source : hiddenEvent(source, kind === "y" ? weight : 1);
  return [
    eventLink(from),
    " → ",
    eventLink(kind === "y" ? FIRST_OUTPUT + destination : hiddenEvent(destination, weight)),
  ];
}

function chainLinks(trace, { offset, neurons }) {
  const nodes = neurons.map((j, n) => eventLink(hiddenEvent(j, trace.states[offset - n][j])));
  const hidden = nodes.length - SHOWN_NODES;
  if (hidden > 1) nodes.splice(SHOWN_NODES / 2, hidden, html("span", { class: "hint" }, `${hidden} more`));
  return nodes.map((node, n) => (n ? [" → ", node] : node));
}

function heading(trace) {
  const { t, target, probabilities } = trace,
    likeliest = Best.indices(probabilities, LISTED.guesses);
  const guesses = likeliest.includes(target) ? likeliest : [...likeliest.slice(0, -1), target];
  const counts = data.thresholds.map((tau, q) =>
    html(
      "span",
      {},
      html("b", {}, count(active[t * data.thresholds.length + q])),
      `${q ? "" : "patterns "}above ${tau}`,
    ),
  );
  return [
    html(
      "h2",
      {},
      `Position ${count(t)}: `,
      eventLink(tokens[t]),
      " then ",
      eventLink(FIRST_OUTPUT + target),
      `, ${brief(surprisal[t])} bits`,
    ),
    html(
      "div",
      { class: "guesses" },
      guesses.map((o) =>
        html(
          "div",
          {},
          eventLink(FIRST_OUTPUT + o),
          ` ${percent(probabilities[o])}`,
          meter(probabilities[o], o === target ? "for" : ""),
        ),
      ),
    ),
    html("div", { class: "hint counts" }, counts),
  ];
}

const predictionsView = {
  title: "Predictions",
  element: "predictions",
  search: "find",
  help: [
    ["← → ↑ ↓", "move"],
    ["n p", "next or previous surprise"],
    [", .", "source of the chains"],
    ["/", "find"],
  ],
  keys: {
    ArrowLeft: () => textPanel.choose(textPanel.t - 1, true),
    ArrowRight: () => textPanel.choose(textPanel.t + 1, true),
    ArrowUp: () => textPanel.changeLine(-1),
    ArrowDown: () => textPanel.changeLine(1),
    PageUp: () => textPanel.choose(textPanel.t - PAGE, true),
    PageDown: () => textPanel.choose(textPanel.t + PAGE, true),
    Home: () => textPanel.choose(0),
    End: () => textPanel.choose(POSITIONS),
    n: () => predictionsView.toSurprise(1),
    p: () => predictionsView.toSurprise(-1),
    ",": () => predictionsView.moveSource(1),
    ".": () => predictionsView.moveSource(-1),
    Escape: () => select({ from: null, neuron: null, ablate: null }),
  },

  toSurprise(direction) {
    let t = textPanel.t + direction;
    while (surprisal[t] < FULL_BITS / 2) t += direction;
    if (t in surprisal) textPanel.choose(t, true);
  },

  moveSource(step) {
    select({ from: clamp(this.source + step, 0, this.trace.offsets.length - 1) }, true);
  },

  show() {
    const t = chosenIndex("t", POSITIONS) ?? surprisal.indexOf(largest(surprisal));
    if (this.trace?.t !== t) this.trace = new Trace(t);
    const { trace } = this,
      from = chosenIndex("from", trace.offsets.length);
    const symbols = Best.indices(trace.inputs, LISTED.symbols);
    const chains = trace.chains(LISTED.chains, from === null ? trace.offsets : [from]);
    const own = from === null ? symbols.flatMap((d) => trace.chains(1, [d])) : [];
    const lead = own[0] ?? chains[0],
      part = chosenPart();
    this.source = from ?? lead?.offset ?? 0;
    this.pending = [];
    textPanel.show(trace);
    drawDiagram(trace, [...own, ...chains], lead);
    $("details").replaceChildren(
      ...heading(trace),
      ...(part ? [this.ablations(["Ablated  ", link({ ablate: null }, "clear")], [part])] : []),
      this.symbolTable(symbols),
      this.chainTable(chains, from),
      this.ablations("Neurons", trace.neurons(LISTED.neurons)),
      this.ablations("Patterns", trace.patterns(LISTED.patterns)),
      hint(
        "“First order” and “real” are the change in log P, in nats, without the neuron or pattern: as the gradient ",
        `predicts it, and by running the last ${trace.offsets.length} steps again.`,
      ),
    );
    this.fillChanges();
  },

  symbolTable(offsets) {
    const { tokens: read, inputs } = this.trace,
      most = largest(inputs);
    const rows = offsets.map((d) => [
      eventLink(read[d]),
      d,
      meter(Math.abs(inputs[d]) / most, side(inputs[d])),
      signed(inputs[d]),
      link({ from: d }, "chains"),
    ]);
    return table("Earlier bytes", ["", "offset", "", "effect", ""], rows, [1, 3, 4]);
  },

  chainTable(chains, from) {
    const { trace } = this;
    const caption =
      from === null ? "Strongest chains" : [`Strongest chains from offset ${from}  `, link({ from: null }, "from any")];
    const rows = chains.map((chain) => [
      [eventLink(trace.tokens[chain.offset]), " → ", chainLinks(trace, chain)],
      chain.offset,
      signed(chain.flow),
    ]);
    return table(caption, ["", "offset", "flow"], rows, [1, 2]);
  },

  ablations(caption, parts) {
    const rows = parts.map((part) => {
      const { offset, size } = this.trace.attribution(part),
        change = html("span", { class: "pending" }, "…");
      this.pending.push(() => change.replaceWith(signed(this.trace.change(part))));
      return [partLinks(part), offset, brief(size), signed(this.trace.estimate(part)), change];
    });
    return table(caption, ["", "offset", "attribution", "first order", "real"], rows, [1, 2, 3, 4]);
  },

  // Each real change runs the model again, so a large model's are filled in between key presses.
  fillChanges() {
    clearTimeout(this.timer);
    for (const stop = performance.now() + SLICE_MILLISECONDS; this.pending.length && performance.now() < stop;)
      this.pending.shift()();
    if (this.pending.length) this.timer = setTimeout(() => this.fillChanges());
  },
};
