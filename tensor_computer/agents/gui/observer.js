// Starts episodes, and lists a page's elements in the form of `page.Element`.
// The globals of these scripts begin with "tc", since a page may well have an `observer` or a `clock` of its own.
window.tcObserver = (() => {
  const CHECKED = 1, FOCUSED = 2, DISABLED = 4, ABOVE = 8, BELOW = 16;
  const STEPS = 32, SCROLLS = 64, READ_ONLY = 128, UNREACHED = 256;
  const EDITORS = "[contenteditable]:read-write", CONTROLS = `button, input, textarea, option, ${EDITORS}`;
  const isTask = "WOB_DONE_GLOBAL" in window; // and not a plain page
  const SKIPPED = isTask ? "#query, #reward-display, #sync-task-cover, #click-canvas, script, style" : "script, style";
  const ROLES = "[role=tab], [role=menuitem], [role=button], [role=option]";
  const SEGMENTED = "input:is([type^=date], [type=time], [type=month], [type=week])"; // typed from their first part
  const STEPPERS = "[type=range], [type=number], [role=spinbutton], [role=slider], :empty[tabindex='0']";
  const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];
  const images = new Map(), pen = new OffscreenCanvas(1, 1).getContext("2d"), hexes = new Map(), colourNames = new Map();
  const LONGEST_LABEL = 80, loading = [], scrolled = new Set();
  let scrolls = 0;
  addEventListener("scroll", ({ target }) => (scrolls++, scrolled.add(target.scrollingElement ?? target)), true);

  // A drop-down list opens inside the page. By default it is a window of its own, which no screenshot shows.
  document.head.appendChild(document.createElement("style")).textContent = `
    select:not([multiple]), ::picker(select) { appearance: base-select; }
    #reward-display, #click-canvas, #sync-task-cover { display: none !important; }
    .unpainted { opacity: 0; }
    * { caret-color: transparent; }`;
  if (isTask) core.updateDisplay = core.reloadDisplay = core.countdownTimer = core.canvasClear = () => {};

  // An episode lives on one page, so nothing may block it or leave it.
  window.alert = window.prompt = window.open = () => null;
  window.confirm = () => !isTask; // whoever showed the click that asks meant it
  navigation.addEventListener("navigate", event => event.destination.sameDocument || event.preventDefault());
  addEventListener("submit", event => event.preventDefault());
  addEventListener("click", event => {
    const address = event.target.closest?.("a[href]")?.getAttribute("href");
    const isIdle = address === "#" && !location.hash; // and would cost the browser an entry in its history
    if (isIdle || address?.startsWith("#") === false) event.preventDefault();
  });

  function kindOf(element) {
    if (element.matches("input[type=checkbox], input[type=radio], input[type=range]")) return element.type;
    if (element.matches("button, input[type=button], input[type=submit]")) return "button";
    if (element.matches(`input, textarea, ${EDITORS}`)) return "textbox";
    if (element.matches("select, option")) return element.localName;
    const role = element.closest(ROLES)?.role;
    return role ?? (getComputedStyle(element).cursor === "pointer" ? "link" : "text");
  }

  // Where a click reaches the element, or else where the wheel scrolls to it. Null if something covers it.
  function reach(element, rectangles, box) {
    for (const { left, top, width, height } of rectangles) {
      for (const down of SPOTS) for (const across of SPOTS) {
        const x = Math.floor(left + (element.matches(SEGMENTED) ? 0.08 : across) * width), y = Math.floor(top + down * height);
        if (element.contains(document.elementFromPoint(x, y))) return [0, x, y];
      }
    }
    const middle = (box.top + box.bottom) / 2;
    if (isBar(document.elementFromPoint(box.left + box.width / 2, middle), element)) {
      return [middle < innerHeight / 2 ? ABOVE : BELOW, innerWidth >> 1, innerHeight >> 1];
    }
    for (let outer = element.parentElement; outer; outer = outer.parentElement) {
      const whole = outer === document.documentElement, dropped = outer.matches("select:not([multiple])");
      const overflows = outer.scrollHeight > outer.clientHeight && /auto|scroll/.test(getComputedStyle(outer).overflowY);
      if (!whole && !dropped && !overflows) continue;
      const shown = dropped && [...outer.options].map(shownCentre).find(Boolean);
      if (shown) return [middle < shown[1] ? ABOVE : BELOW, ...shown];
      const view = whole ? new DOMRect(0, 0, innerWidth, innerHeight) : outer.getBoundingClientRect();
      const top = Math.max(view.top, 0), bottom = Math.min(view.bottom, innerHeight);
      if (top < bottom && (middle < top || middle >= bottom)) {
        return [middle < top ? ABOVE : BELOW, Math.floor(view.left + view.width / 2), Math.floor((top + bottom) / 2)];
      }
    }
    return null;
  }

  // Whether a cover is part of a header or a footer that stays put, from under which an element can be scrolled.
  function isBar(cover, element) {
    if (!cover || cover.contains(element)) return false;
    if (!/fixed|sticky/.test(getComputedStyle(cover).position)) return isBar(cover.parentElement, element);
    const { top, bottom } = cover.getBoundingClientRect();
    return bottom < innerHeight / 2 || top > innerHeight / 2;
  }

  function shownCentre(element) {
    const { left, top, width, height } = element.getBoundingClientRect();
    const centre = [Math.floor(left + width / 2), Math.floor(top + height / 2)];
    return element.contains(document.elementFromPoint(...centre)) && centre;
  }

  // A node's name in one episode. Pages leave dead widgets in the body, so there only what is rendered counts.
  function* childrenOf(parent, path) {
    const counts = new Map();
    for (const child of parent.childNodes) {
      if (child instanceof Text ? !child.data.trim() : !(child instanceof Element)) continue;
      if (parent === document.body && child.checkVisibility?.() === false) continue;
      const name = `${child.localName ?? ""}.${child.classList?.[0]?.replaceAll("/", "") ?? ""}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      yield [child, `${path}/${name}:${counts.get(name)}`];
    }
  }

  function nodeAt(path) {
    let node = document.body;
    for (const part of path.split("/").slice(1)) {
      node = node && childrenOf(node, "").find(([, name]) => name === `/${part}`)?.[0];
    }
    return node;
  }

  // The element that a node is or lies in, and what has its outline: that element, or a range around a run of text.
  function shapeOf(node) {
    if (node instanceof Element) return [node, node];
    const range = document.createRange();
    range.selectNodeContents(node);
    return [node.parentElement, range];
  }

  function hex(colour) {
    if (!hexes.has(colour)) {
      pen.fillStyle = "transparent";
      pen.fillStyle = colour;
      hexes.set(colour, pen.fillStyle.startsWith("#") ? pen.fillStyle : "");
    }
    return hexes.get(colour);
  }

  const iconName = url => `icon${[...url.split("/").at(-1)].reduce((sum, each) => (31 * sum + each.charCodeAt()) % 9973, 0)}`;

  // An icon's stands for its picture. An icon has no size until its file is loaded.
  function colourOf(element, style) {
    const url = element.currentSrc || /^url\("(.*)"\)$/.exec(style.content)?.[1];
    const backdrop = !url && !element.firstChild && style.backgroundImage.startsWith("url(") && style.backgroundPosition;
    if (backdrop) return iconName(backdrop === "0% 0%" ? style.backgroundImage : backdrop); // a sprite goes by its place
    if (url && !images.has(url)) {
      const image = images.set(url, new Image()).get(url);
      loading.push(new Promise(done => (image.onload = image.onerror = done)));
      image.src = url;
    }
    if (url) return iconName(url);
    const colour = hex(element instanceof SVGElement ? style.fill : style.backgroundColor) || hex(style.color);
    return colourNames.get(colour) ?? colour;
  }

  // Text that is moved out of sight to leave an icon names that icon.
  function list(rows, node, path, text, flags = 0) {
    const [element, shape] = shapeOf(node), colour = colourOf(element, getComputedStyle(element));
    const closed = element.matches("select:not([multiple], :open) option") && !element.checkVisibility();
    const box = (closed ? element.closest("select") : shape).getBoundingClientRect();
    if (!box.width || !box.height) return;
    const centre = [UNREACHED, Math.floor(box.left + box.width / 2), Math.floor(box.top + box.height / 2)];
    const reached = closed ? centre : reach(element, shape.getClientRects(), box) ?? (element instanceof SVGElement && centre);
    if (!reached) return node instanceof Text && element.childNodes.length === 1 && list(rows, element, path.replace(/\/[^/]*$/, ""), text, UNREACHED);
    const [away, x, y] = reached, kind = kindOf(element), focused = element === document.activeElement;
    const checked = element.checked || element.selected || element.closest(ROLES)?.ariaSelected === "true";
    const overflows = kind === "textbox" && element.scrollHeight > element.clientHeight + 2;
    const state = flags | away | (checked && CHECKED) | (focused && FOCUSED) | (element.disabled && DISABLED)
      | (element.matches(STEPPERS) && STEPS) | (overflows && SCROLLS) | (element.readOnly && READ_ONLY);
    const value = kind === "textbox" || kind === "select" || kind === "range" ? element.value ?? element.innerText : "";
    const edges = [box.left, box.top, box.right, box.bottom].map(Math.round);
    const tag = element.closest("select, input")?.type ?? (element.closest("a") ?? element).localName;
    text = text.replace(/\s+/g, " ").trim();
    rows.push([kind, element.id, element.classList[0] ?? "", text, value, state, x, y, ...edges, tag, colour, "", path]);
  }

  function visit(rows, element, path) {
    const isListed = element.checkVisibility({ visibilityProperty: true }) || element.matches("option, optgroup");
    if (element.matches(SKIPPED) || !isListed) return;
    if (element.matches(CONTROLS) || !(element.children.length || element.textContent.trim())) {
      const isBox = element.matches(`input, textarea, ${EDITORS}`), caption = kindOf(element) === "button" && element.value;
      const label = isBox && (element.labels?.[0]?.textContent ?? (caption || element.placeholder));
      return list(rows, element, path, (isBox ? label : element.textContent) || element.ariaLabel || element.alt || "");
    }
    const first = rows.length;
    if (element.matches("select")) list(rows, element, path, "");
    for (const [child, name] of childrenOf(element, path)) {
      if (child instanceof Element) visit(rows, child, name);
      else list(rows, child, name, child.data);
    }
    const inside = rows.slice(first), words = inside.length > 1 && inside.map(row => row[3]).join(" ").trim();
    if (words) for (const row of inside) row[14] ||= words.slice(0, LONGEST_LABEL);
  }

  function rowsNow() {
    const rows = [];
    visit(rows, document.body, "");
    return rows;
  }

  const isOver = () => !!window.WOB_DONE_GLOBAL;

  function wait(milliseconds) {
    if (!isOver()) tcClock.advance(milliseconds);
  }

  // The wheel scrolls on another thread, which may take several frames.
  async function settled() {
    for (let before = null; before !== scrolls; await tcClock.painted()) before = scrolls;
  }

  async function look(wanted = true) {
    let rows = wanted && !isOver() ? rowsNow() : [];
    if (loading.length) rows = await Promise.all(loading.splice(0)).then(rowsNow);
    return JSON.stringify([rows, isOver() ? WOB_RAW_REWARD_GLOBAL : null]);
  }

  // A colour that the request names goes by that name.
  function read(request) {
    colourNames.clear();
    for (const word of request.match(/[A-Za-z]{3,}/g) ?? []) if (hex(word)) colourNames.set(hex(word), word);
  }

  // Gives the request, and the `colour` of each swatch or icon in it.
  function start(seed, mode, painted) {
    document.documentElement.classList.toggle("unpainted", !painted);
    document.activeElement?.blur();
    document.body.dispatchEvent(new MouseEvent("mousedown", { bubbles: true })); // closes what the last episode left open
    document.body.dispatchEvent(new MouseEvent("mouseup", { bubbles: true }));
    tcClock.advance(600);
    for (const element of scrolled) element.scrollTop = 0;
    scrolled.clear();
    core.setDataMode(mode);
    Math.seedrandom(seed);
    core.startEpisodeReal();
    const utterance = core.getUtterance();
    read(String(utterance?.utterance ?? utterance));
    const pictures = [...document.querySelectorAll("#query :empty")].filter(each => each.offsetWidth && each.offsetHeight);
    return [utterance, pictures.map(each => colourOf(each, getComputedStyle(each)))];
  }

  return { EDITORS, SEGMENTED, STEPPERS, isOver, isTask, look, nodeAt, reach, rowsNow, scrolled, settled, shapeOf, start, wait };
})();
