// The events of the SN files, numbered as they are there: the inputs, hidden events in pairs (+, -), then the outputs.
// A model with no Universal Model has none, and its names are then plain text.

const eventNames = data.events?.names ?? [];
const eventNumbers = new Map(eventNames.map((name, event) => [name, event]));
const FIRST_HIDDEN = data.inputNames.length,
  FIRST_OUTPUT = eventNames.length - data.outputNames.length;

const isHidden = (event) => event >= FIRST_HIDDEN && event < FIRST_OUTPUT;
const opposite = (event) => FIRST_HIDDEN + ((event - FIRST_HIDDEN) ^ 1);
const unsigned = (event) => eventNames[event].slice(0, -1);

function shortName(event) {
  if (isHidden(event)) return eventNames[event];
  return event < FIRST_HIDDEN ? data.inputNames[event] : data.outputNames[event - FIRST_OUTPUT];
}

function eventLink(event, text = shortName(event)) {
  const name = eventNames[event];
  return name ? link({ view: "events", event: name, q: null }, text, { class: "event", title: name }) : literal(text);
}

const inputLink = (input) => eventLink(input, data.inputNames[input]);
const outputLink = (output) => eventLink(data.events && FIRST_OUTPUT + output, data.outputNames[output]);

function hiddenLink(name, value) {
  const event = eventNumbers.get(name + (value < 0 ? "-" : "+"));
  return event === undefined ? literal(name) : eventLink(event);
}

function neuronEvents(unit) {
  const event = eventNumbers.get(`${data.unitNames[unit]}+`);
  return event === undefined ? [] : aside("  events ", eventLink(event), " ", eventLink(opposite(event)));
}

const unitNumbers = new Map(data.unitNames.map((name, unit) => [name, unit])),
  sumNumbers = new Map(data.sumNames.map((name, row) => [name, row]));

// The weight that a pattern stands for. Those that are part of a cell's own wiring have none.
function partBehind({ source, destination }) {
  const from = isHidden(source) ? unitNumbers.get(unsigned(source)) : source;
  const part = isHidden(destination)
    ? { kind: isHidden(source) ? "h" : "x", source: from, destination: sumNumbers.get(unsigned(destination)) }
    : { kind: "y", source: from, destination: destination - FIRST_OUTPUT };
  return weightOf(part) === undefined ? null : part;
}
