// Writes down what a person does on the page, as the moves of `page.Move`.
window.tcRecorder = (() => {
  const LEAST_DRAG = 5, moves = [];
  const BOXES = `textarea, input:not([type=checkbox], [type=radio], [type=range], [type=button], [type=submit]), ${tcObserver.EDITORS}`;
  let pressed = null;

  // The path of the smallest element listed at a point, or of the one that is a given node.
  function pathAt(x, y, except) {
    const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);
    const under = tcObserver.rowsNow().filter(row => row[8] <= x && x <= row[10] && row[9] <= y && y <= row[11]);
    return under.filter(row => row[15] !== except).sort((a, b) => area(a.slice(8)) - area(b.slice(8)))[0]?.[15];
  }
  const pathOf = node => tcObserver.rowsNow().find(row => tcObserver.nodeAt(row[15]) === node)?.[15];

  // A move takes the place of those just before it on the same element, if they are among `absorbed`.
  function note(verb, path, argument = "", ...absorbed) {
    if (!path) return;
    while (moves.at(-1)?.[1] === path && absorbed.includes(moves.at(-1)[0])) moves.pop();
    moves.push([verb, path, argument]);
  }

  const on = (type, listener) => addEventListener(type, event => event.isTrusted && listener(event), true);
  on("mousedown", ({ target, x, y }) => {
    pressed = !target.closest("select:not([multiple])") && { path: pathOf(target) ?? pathAt(x, y), x, y, isBox: target.closest(BOXES) };
  });
  on("mouseup", ({ x, y, ctrlKey, metaKey, shiftKey }) => {
    if (!pressed) return;
    const { path } = pressed, across = Math.round(x - pressed.x), down = Math.round(y - pressed.y), onto = pathAt(x, y, path);
    if (pressed.isBox) note("click", path, "", "click"); // a drag or a second click there only selects text
    else if (Math.hypot(across, down) < LEAST_DRAG) note(ctrlKey || metaKey ? "ctrl_click" : shiftKey ? "shift_click" : "click", path);
    else if (onto) note("drag", path, onto);
    else note(...(Math.abs(across) > Math.abs(down) ? ["drag_across", path, across] : ["drag_down", path, down]));
  });
  on("input", ({ target }) => {
    if (target.matches("select:not([multiple])")) note("click", pathOf(target.selectedOptions[0]));
    else if (target.type === "radio" && !pressed) note("click", pathOf(target), "", "click"); // chosen by an arrow key
    else if (target.matches(BOXES)) {
      const text = target.value ?? target.innerText;
      const [year, month, day] = text.split("-"); // a date box takes its parts in the order that it shows them
      note("fill", pathOf(target), target.type === "date" && day ? month + day + year : text, "click", "fill", "nudge");
    }
  });
  on("keydown", ({ target, key }) => {
    pressed = /Control|Shift|Meta/.test(key) && pressed;
    const path = pathOf(target), step = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 }[key];
    if (key === "Enter" && target.matches("input")) note("press_enter", path);
    else if (/^(Enter| )$/.test(key) && target.matches("a, button, [type=checkbox], [type=radio]")) note("click", path);
    else if (step && target.matches(tcObserver.STEPPERS) && !target.matches(BOXES)) {
      const [verb, last, count] = moves.at(-1) ?? [];
      note("nudge", path, step + (verb === "nudge" && last === path ? count : 0), "click", "nudge");
    }
  });

  // A person needs the page's clock to run, and no time limit.
  if (tcObserver.isTask) clearTimeout(core.EP_TIMER);
  (async () => { for (;;) await tcClock.painted().then(() => tcObserver.wait(32)); })();
  return { moves };
})();
