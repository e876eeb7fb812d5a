// What is said of one prediction beside the text: the guesses, and tables of what had an effect on it.

const LISTED_GUESSES = 4,
  SHOWN_NODES = 4;

const neuronLink = (unit) =>
  link({ neuron: unit }, data.unitNames[unit], { class: "event", title: "Colour the text by its state" });
const arrows = (items) => items.map((item, n) => (n ? [" → ", item] : item));

// A neuron, or a pattern by the events that the SN files join with it.
function partLinks(part) {
  const { kind, source, destination } = part;
  if (kind === "n") return neuronLink(source);
  const weight = weightOf(part);
  if (kind === "y") return arrows([hiddenLink(data.unitNames[source], weight), outputLink(destination)]);
  const from = kind === "x" ? inputLink(source) : hiddenLink(data.unitNames[source], 1);
  return arrows([from, hiddenLink(data.sumNames[destination], weight)]);
}

function heading({ t, offsets }) {
  const relation = PREDICTS_INPUTS ? " then " : ", with the target ",
    steps = counted(offsets.length, "step"),
    rank = ranking.indexOf(t) + 1,
    standing = rank > 1 ? `Number ${count(rank)} in surprisal` : "The most surprising";
  return [
    html("h2", {}, `Position ${count(t)}: `, literal(inputLabel(t)), relation, literal(targetLabel(t))),
    hint(`${brief(surprisal[t])} bits. ${standing} of ${count(ranking.length)}. Traced over ${steps}.`),
  ];
}

const guessGroup = (title, entries) =>
  html("div", { style: `flex-grow: ${entries.length}` }, html("h3", {}, title), html("div", {}, entries));

function classGuesses(target, runs) {
  const probabilities = runs.map(softmax),
    last = probabilities.at(-1);
  const entry = (o) => {
    const figures = arrows(probabilities.map((run) => percent(run[o])));
    return html("div", {}, outputLink(o), " ", figures, meter(last[o], o === target ? "actual" : ""));
  };
  return [
    guessGroup(`Actual ${PREDICTS_INPUTS ? NOUN : "target"}`, [entry(target)]),
    guessGroup("The model's guesses", Best.indices(last, LISTED_GUESSES).map(entry)),
  ];
}

function valueGuesses(target, runs) {
  const actual = rowOf(targetVectors, target, by.length),
    worst = Best.indices(outputErrors(runs.at(-1), target), LISTED_GUESSES);
  const entry = (o) =>
    html("div", {}, outputLink(o), " ", arrows(runs.map((run) => brief(run[o]))), hint(`actual ${brief(actual[o])}`));
  return guessGroup("The model's outputs, the worst first", worst.map(entry));
}

// `runs` are the model's outputs as read and then, if something is ablated, without it.
const guesses = (target, ...runs) =>
  html("div", { class: "guesses" }, (targetVectors ? valueGuesses : classGuesses)(target, runs));

function ablationReport(trace, part) {
  const effect = ["Its effect is ", signed(trace.effect(part)), " nats · ", link({ ablate: null }, "restore")];
  return [
    html("div", {}, html("h2", {}, "Without ", partLinks(part)), html("p", {}, effect)),
    guesses(trace.target, trace.outputs, trace.without(part)),
  ];
}

// Each row has a `label`, an `effect` and `actions`, and may be the `current` one.
function effectTable(caption, meaning, rows) {
  const most = largest(rows.map(({ effect }) => effect));
  const cells = rows.map(({ label, effect, actions }) => [
    label,
    meter(Math.abs(effect) / most, side(effect)),
    signed(effect),
    actions,
  ]);
  const element = table("", [html("h3", {}, caption), "", "effect", ""], cells, [2, 3]);
  rows.forEach(({ current }, n) => element.tBodies[0].rows[n].setAttribute("aria-current", Boolean(current)));
  return [element, hint(rows.length ? meaning : "None has any effect.")];
}

function inputTable(trace, effects, listed, source) {
  const rows = listed.map((d) => ({
    label: [inputVectors ? literal(inputLabel(trace.t - d)) : inputLink(trace.tokens[d]), aside(` at offset ${d}`)],
    effect: effects[d],
    actions: link({ from: d }, "chains"),
    current: d === source,
  }));
  return effectTable(`Earlier ${NOUN}s`, `Each is replaced by other common ${NOUN}s, and log P is averaged.`, rows);
}

function chainTable(trace, chains, source) {
  const rows = chains.map(({ nodes, effect }, rank) => {
    const links = nodes.filter(({ unit }, n) => unit !== nodes[n - 1]?.unit).map(({ unit }) => neuronLink(unit));
    const omitted = links.length - SHOWN_NODES;
    if (omitted > 1) links.splice(SHOWN_NODES / 2, omitted, aside(`${omitted} more`));
    return { label: arrows(links), effect, actions: rank ? "" : aside("bold line") };
  });
  const caption = ["Chains from ", literal(inputLabel(trace.t - source)), ` at offset ${source}`];
  return effectTable(caption, "The paths of largest gradient. Each neuron is set to 0 as the chain passes it.", rows);
}

function partTable(caption, meaning, entries) {
  const rows = entries.map(({ part, effect }) => ({
    label: [partLinks(part), part.kind === "n" ? neuronEvents(part.source) : []],
    effect,
    actions: link({ ablate: partKey(part) }, "ablate"),
    current: selection.ablate === partKey(part),
  }));
  return effectTable(caption, meaning, rows);
}

const neuronTable = (neurons) =>
  partTable("Neurons", "Each is held at 0. These are the strongest, and those on the chains.", neurons);
const patternTable = (patterns, tried) =>
  partTable("Patterns", `Each is removed. These are the strongest of ${count(tried)} tried.`, patterns);

const active = unpack(data.active, Int32Array);

function activeCounts(t) {
  const counts = rowOf(active, t, data.thresholds.length);
  const above = data.thresholds.map((threshold, n) => `${count(counts[n])} above ${threshold}`);
  return `Active patterns, by Protocol A's gradient score: ${above.join("; ")}.`;
}
