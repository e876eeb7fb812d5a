// Makes moves inside the page, with scripted events, as driver.c does with the mouse and keyboard. It is for the search,
// to which a real event is some ten times as dear. It returns nothing but what `tcObserver.look` does.
window.tcSimulator = (() => {
  const DRAG_STAGES = 6, OVERSHOOT = 4, WHEEL_PIXELS = 60;
  const FOCUSABLE = "a[href], button, input, select, textarea, [tabindex], [contenteditable]";
  let hovered = null;

  const ancestors = element => (element ? [element, ...ancestors(element.parentElement)] : []);
  const beyond = (from, to) => (to > from ? to + OVERSHOOT : to < from && to > OVERSHOOT ? to - OVERSHOOT : to);
  const announce = (element, ...types) => types.forEach(type => element.dispatchEvent(new Event(type, { bubbles: true })));

  function mouse(type, target, [clientX, clientY], more) {
    const init = { bubbles: !/enter|leave/.test(type), cancelable: true, view: window, clientX, clientY, ...more };
    if (/down|up|move/.test(type)) target.dispatchEvent(new PointerEvent(type.replace("mouse", "pointer"), init));
    return !target.matches(":disabled") && target.dispatchEvent(new MouseEvent(type, init));
  }

  function moveTo(point, more) {
    const target = document.elementFromPoint(...point) ?? document.documentElement, left = hovered?.isConnected && hovered;
    if (target !== left) {
      if (left) mouse("mouseout", left, point, { relatedTarget: target });
      for (const each of ancestors(left)) if (!each.contains(target)) mouse("mouseleave", each, point);
      mouse("mouseover", target, point, { relatedTarget: left || null });
      for (const each of ancestors(target).reverse()) if (!(left && each.contains(left))) mouse("mouseenter", each, point);
    }
    mouse("mousemove", target, point, more);
    return (hovered = target);
  }

  // Press at one point, and let go at another or the same.
  function press(from, to = from, keys = {}) {
    const pressed = moveTo(from), held = { ...keys, buttons: 1, detail: 1 };
    if (mouse("mousedown", pressed, from, held)) {
      const focusable = pressed.closest(FOCUSABLE);
      if (focusable) focusable.focus({ preventScroll: true });
      else document.activeElement?.blur();
    }
    if (pressed.matches("option")) choose(pressed, keys.ctrlKey);
    for (let stage = 1; stage <= DRAG_STAGES && to !== from; stage++) {
      if (stage === DRAG_STAGES) moveTo(from.map((start, axis) => beyond(start, to[axis])), held);
      moveTo(from.map((start, axis) => start + Math.trunc((Math.max(0, to[axis]) - start) * stage / DRAG_STAGES)), held);
    }
    const released = document.elementFromPoint(...to) ?? document.documentElement;
    mouse("mouseup", released, to, keys);
    const common = ancestors(pressed).find(each => each.contains(released));
    if (common) mouse("click", common, to, { ...keys, detail: 1 });
  }

  function choose(option, adding) {
    const select = option.closest("select");
    if (adding && select.multiple) option.selected = !option.selected;
    else select.selectedIndex = option.index;
    announce(select, "input", "change");
  }

  function type(key, keyCode, effect) {
    const send = (name, more) => document.activeElement.dispatchEvent(
      new KeyboardEvent(name, { bubbles: true, cancelable: true, key, keyCode, which: keyCode, ...more }));
    if (send("keydown") && effect && send("keypress", { charCode: keyCode === 13 ? 13 : key.codePointAt() })) effect();
    send("keyup");
  }

  // One key stands for each line's, since every edit lays the page out again.
  function write(text) {
    for (const line of text.match(/\n|[^\n]+/g) ?? []) {
      const key = [...line].at(-1), box = document.activeElement, code = /[a-z0-9 ]/i.test(key) ? key.toUpperCase().charCodeAt() : 0;
      if (key !== "\n") type(key, code, () => document.execCommand("insertText", false, line));
      else type("Enter", 13, () => (box.matches("input") ? box.form?.requestSubmit() : document.execCommand("insertLineBreak")));
    }
  }

  // Where a click reaches a node, once it has been scrolled into view.
  function pointOf(node, scrolling = true) {
    const [element, shape] = tcObserver.shapeOf(node), box = shape.getBoundingClientRect();
    const [away, ...point] = tcObserver.reach(element, shape.getClientRects(), box) ?? [];
    if (!away) return point.length ? point : element instanceof SVGElement && [box.x + box.width / 2, box.y + box.height / 2];
    element.scrollIntoView({ block: "center" });
    for (const each of ancestors(element)) tcObserver.scrolled.add(each);
    return scrolling && pointOf(node, false);
  }

  const VERBS = {
    click: at => press(at),
    ctrl_click: at => press(at, at, { ctrlKey: true }),
    shift_click: at => press(at, at, { shiftKey: true }),
    hover: at => moveTo(at),
    fill(at, text) {
      press(at);
      const box = document.activeElement;
      if (box.isContentEditable) document.execCommand("selectAll");
      else box.select?.();
      if (text) write(text);
      else type("Backspace", 8, () => document.execCommand("delete"));
      box.addEventListener("blur", () => announce(box, "change"), { once: true });
    },
    press_enter: at => (press(at), write("\n")),
    nudge(at, count) {
      press(at);
      for (let n = 0; n < Math.abs(count); n++) type(...(count > 0 ? ["ArrowUp", 38] : ["ArrowDown", 40]));
    },
    scroll(at, notches, node) {
      node.scrollTop += WHEEL_PIXELS * notches;
      announce(node, "scroll");
      tcObserver.scrolled.add(node);
    },
    drag(at, path) {
      const onto = tcObserver.nodeAt(path), to = onto && pointOf(onto, false);
      if (to) press(at, to);
    },
    drag_across: ([x, y], pixels) => press([x, y], [Math.max(0, x + pixels), y]),
    drag_down: ([x, y], pixels) => press([x, y], [x, Math.max(0, y + pixels)]),
  };

  function make(verb, path, argument, milliseconds) {
    if (verb === "click_picture") return press(path.split(",").map(Number));
    const node = tcObserver.nodeAt(path);
    if (node?.matches?.("select:not([multiple]) option") && !node.checkVisibility()) {
      tcObserver.wait(milliseconds); // as long as opening the list would take
      return choose(node);
    }
    const at = node && pointOf(node);
    if (at) VERBS[verb](at, argument, node);
  }

  function start(seed, mode, milliseconds, painted) {
    if (hovered) moveTo([0, 0]);
    hovered = null;
    const request = tcObserver.start(seed, mode, painted);
    tcObserver.wait(milliseconds);
    return request;
  }

  function run(episode, moves, milliseconds, wanted) {
    if (episode) start(...episode);
    for (const move of moves) {
      if (tcObserver.isOver()) break;
      make(...move, milliseconds);
      tcObserver.wait(milliseconds);
    }
    return tcObserver.look(wanted);
  }

  // The browser's own pickers and steppers heed no scripted event.
  const isFaithful = () => !document.querySelector(`${tcObserver.SEGMENTED}, [type=range], [type=number], [draggable=true]`);

  return { isFaithful, run, start };
})();
