// Starts episodes, and lists a page's elements in the form of `page.Element`.
window.observer = (() => {
  const CHECKED = 1, FOCUSED = 2, DISABLED = 4, ABOVE = 8, BELOW = 16;
  const CONTROLS = "button, input, textarea, option";
  const SKIPPED = "#query, #reward-display, #sync-task-cover, #click-canvas, script, style";
  const ROLES = "[role=tab], [role=menuitem], [role=button], [role=option]";
  const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];
  const images = new Map();

  // A drop-down list opens inside the page. By default it is a window of its own, which no screenshot shows.
  document.head.appendChild(document.createElement("style")).textContent = `
    select:not([multiple]), ::picker(select) { appearance: base-select; }
    #reward-display, #click-canvas, #sync-task-cover { display: none !important; }
    * { caret-color: transparent; }`;

  // An episode lives on one page, so nothing may block it or leave it.
  window.alert = window.confirm = window.prompt = window.open = () => null;
  navigation.addEventListener("navigate", event => event.destination.sameDocument || event.preventDefault());
  addEventListener("submit", event => event.preventDefault());
  addEventListener("click", event => event.target.closest?.("a[href]:not([href^='#'])") && event.preventDefault());

  function kindOf(element) {
    if (element.matches("input[type=checkbox], input[type=radio], input[type=range]")) return element.type;
    if (element.matches("button, input[type=button], input[type=submit]")) return "button";
    if (element.matches("input, textarea")) return "textbox";
    if (element.matches("select, option")) return element.localName;
    const role = element.closest(ROLES)?.role;
    return role ?? (getComputedStyle(element).cursor === "pointer" ? "link" : "text");
  }

  // Where a click reaches the element, or else where the wheel scrolls to it. Null if something covers it.
  function reach(element, rectangles, box) {
    for (const { left, top, width, height } of rectangles) {
      for (const down of SPOTS) for (const across of SPOTS) {
        const x = Math.floor(left + across * width), y = Math.floor(top + down * height);
        if (element.contains(document.elementFromPoint(x, y))) return [0, x, y];
      }
    }
    const middle = (box.top + box.bottom) / 2;
    for (let outer = element.parentElement; outer; outer = outer.parentElement) {
      const whole = outer === document.documentElement, dropped = outer.matches("select:not([multiple])");
      const scrolls = outer.scrollHeight > outer.clientHeight && /auto|scroll/.test(getComputedStyle(outer).overflowY);
      if (!whole && !dropped && !scrolls) continue;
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

  function shownCentre(element) {
    const { left, top, width, height } = element.getBoundingClientRect();
    const centre = [Math.floor(left + width / 2), Math.floor(top + height / 2)];
    return element.contains(document.elementFromPoint(...centre)) && centre;
  }

  // `shape` is the element itself, or a range around one of its runs of text.
  function list(rows, element, shape, text) {
    const box = shape.getBoundingClientRect();
    const reached = box.width && box.height && reach(element, shape.getClientRects(), box);
    if (!reached) return;
    const [away, x, y] = reached, kind = kindOf(element);
    const checked = element.checked || element.selected || element.closest(ROLES)?.ariaSelected === "true";
    const state = away | (checked && CHECKED) | (element === document.activeElement && FOCUSED) | (element.disabled && DISABLED);
    const value = kind === "textbox" || kind === "select" || kind === "range" ? element.value : "";
    const edges = [box.left, box.top, box.right, box.bottom].map(Math.round);
    rows.push([kind, element.id, element.classList[0] ?? "", text.replace(/\s+/g, " ").trim(), value, state, x, y, ...edges]);
  }

  function visit(rows, element) {
    if (element.matches(SKIPPED) || !element.checkVisibility({ visibilityProperty: true })) return;
    if (element.matches(CONTROLS) || !(element.children.length || element.textContent.trim())) {
      const label = element.matches("input, textarea") && (element.labels?.[0]?.textContent ?? element.placeholder);
      return list(rows, element, element, label === false ? element.textContent : label);
    }
    if (element.matches("select")) list(rows, element, element, "");
    for (const child of element.childNodes) {
      if (child instanceof Element) visit(rows, child);
      else if (child instanceof Text && child.data.trim()) {
        const range = document.createRange();
        range.selectNodeContents(child);
        list(rows, element, range, child.data);
      }
    }
  }

  // An icon has no size until its file is loaded.
  function iconsLoaded() {
    for (const element of document.body.querySelectorAll(":empty")) {
      const url = element.currentSrc || /^url\("(.*)"\)$/.exec(getComputedStyle(element).content)?.[1];
      if (!url || images.has(url)) continue;
      const image = new Image();
      images.set(url, { image, loaded: new Promise(done => (image.onload = image.onerror = done)) });
      image.src = url;
    }
    return Promise.all([...images.values()].map(({ loaded }) => loaded));
  }

  async function look(milliseconds, scrolled) {
    if (scrolled) await clock.painted();
    if (!WOB_DONE_GLOBAL) clock.advance(milliseconds);
    await iconsLoaded();
    const rows = [];
    if (!WOB_DONE_GLOBAL) visit(rows, document.body);
    return JSON.stringify([rows, WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : null]);
  }

  function start(seed, mode) {
    document.activeElement?.blur();
    for (const element of document.querySelectorAll("*")) element.scrollTop = 0;
    core.setDataMode(mode);
    Math.seedrandom(seed);
    core.startEpisodeReal();
    return core.getUtterance();
  }

  return { look, start };
})();
