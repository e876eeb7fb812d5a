// The predictions view. Effects take many runs of the model, so they are filled in between key presses.

const LISTED = { inputs: 5, chains: 3, neurons: 6, patterns: 6 };
const SLICE_MILLISECONDS = 30;
const MEASURED_PANELS = ["inputs", "chains", "neurons", "patterns", "diagram"];

const byEffect = (entries) => entries.toSorted((a, b) => Math.abs(b.effect) - Math.abs(a.effect));

const predictionsView = {
  title: "Predictions",
  element: "predictions",
  home: "text",
  search: "find",
  help: [
    ["← → ↑ ↓", "move"],
    ["n p", "down or up the surprises"],
    [", .", "source of the chains"],
    ["d", "details"],
    ["/", "find"],
    ["Esc", "clear"],
  ],
  keys: {
    ArrowLeft: () => textPanel.move(-1),
    ArrowRight: () => textPanel.move(1),
    ArrowUp: () => textPanel.changeLine(-1),
    ArrowDown: () => textPanel.changeLine(1),
    PageUp: () => textPanel.move(-PAGE),
    PageDown: () => textPanel.move(PAGE),
    Home: () => select(atPosition(scored[0])),
    End: () => select(atPosition(scored.at(-1))),
    n: () => surprises.go(1),
    p: () => surprises.go(-1),
    ",": () => predictionsView.moveSource(1),
    ".": () => predictionsView.moveSource(-1),
    d: () => $("details").focus(),
    Escape: () => select({ from: null, neuron: null, ablate: null, find: null }),
  },

  start() {
    textPanel.start();
    finder.start();
    $("diagram-title").append(`From earlier ${NOUN}s, through neurons, to the prediction`);
    $("any-neuron").append(...data.unitNames.map((unit, n) => html("option", { value: partKey(neuronPart(n)) }, unit)));
    $("any-neuron").addEventListener("change", ({ target }) => select({ ablate: target.value }, "ablate"));
  },

  moveSource(step) {
    select({ from: clamp(this.source + step, 0, this.trace.offsets.length - 1) }, "source");
  },

  show() {
    const t = nearestScored(chosenIndex("t", POSITIONS) ?? ranking[0]),
      part = parsedPart(selection.ablate);
    if (this.trace?.t !== t) {
      this.trace = new Trace(t);
      this.source = 0;
      for (const id of MEASURED_PANELS) fill($(id));
    }
    this.source = chosenIndex("from", this.trace.offsets.length) ?? this.source;
    surprises.show(t);
    fill($("prediction"), heading(this.trace), guesses(this.trace.target, this.trace.outputs));
    fill($("active"), activeCounts(t));
    fill($("ablation"), part ? ablationReport(this.trace, part) : []);
    textPanel.show(t); // once the ablation's panel has taken its room
    finder.show(t);
    $("any-neuron").value = part?.kind === "n" ? partKey(part) : "";
    this.work = this.measure(this.trace, part);
    this.resume();
  },

  // Yields the share that is done of whatever it is measuring. The trace remembers, so starting again loses nothing.
  *measure(trace, ablated) {
    const followed = chosenIndex("neuron", UNITS);
    if (followed !== null && followed !== textPanel.neuron) yield* textPanel.colourByNeuron(followed);

    const inputs = yield* trace.inputs(),
      strongest = Best.indices(inputs, LISTED.inputs);
    const source = (this.source = chosenIndex("from", inputs.length) ?? strongest[0] ?? 0),
      listed = [...new Set([...strongest, source])];
    textPanel.underline(inputs);
    fill($("inputs"), inputTable(trace, inputs, listed, source));

    const chains = byEffect(yield* trace.chains(LISTED.chains, source));
    fill($("chains"), chainTable(trace, chains, source));

    const wanted = new Set([followed, ...chains.flatMap(({ nodes }) => nodes.map(({ unit }) => unit))]);
    if (ablated?.kind === "n") wanted.add(ablated.source);
    const ranked = byEffect(yield* trace.neurons());
    const neurons = ranked.filter(({ part }, rank) => rank < LISTED.neurons || wanted.has(part.source));
    fill($("neurons"), neuronTable(neurons));

    const columns = diagramColumns(trace, listed);
    for (const neuron of neurons) neuron.steps = yield* trace.steps(neuron.part.source, columns);
    drawDiagram(trace, columns, inputs, source, neurons, chains);

    const patterns = byEffect(yield* trace.patterns());
    fill($("patterns"), patternTable(patterns.slice(0, LISTED.patterns), patterns.length));
  },

  resume() {
    clearTimeout(this.timer);
    const stop = performance.now() + SLICE_MILLISECONDS;
    let progress = this.work.next();
    while (!progress.done && performance.now() < stop) progress = this.work.next();
    $("progress").value = (progress.value ?? 1).toFixed(1); // in tenths, since each change costs a repaint
    $("predictions").ariaBusy = !progress.done;
    if (!progress.done) this.timer = setTimeout(() => view === this && this.resume());
  },
};
