// A page's clock stands still until `clock.advance`, so a slow host changes neither an animation nor a time limit.
window.clock = (() => {
  const EPOCH = Date.UTC(2020, 0, 1, 12), FRAME = 16;
  const realFrame = requestAnimationFrame.bind(window), timers = new Map();
  let now = 0, made = 0;

  function schedule(callback, delay, args, repeats) {
    delay = Math.max(1, +delay || 0);
    timers.set(++made, { callback, args, due: now + delay, period: repeats && delay });
    return made;
  }
  window.setTimeout = (callback, delay, ...args) => schedule(callback, delay, args, false);
  window.setInterval = (callback, delay, ...args) => schedule(callback, delay, args, true);
  window.requestAnimationFrame = callback => schedule(() => callback(now), FRAME, [], false);
  window.clearTimeout = window.clearInterval = window.cancelAnimationFrame = id => void timers.delete(id);
  performance.now = () => now;
  window.Date = class extends Date {
    constructor(...args) { super(...(args.length ? args : [EPOCH + now])); }
    static now() { return EPOCH + now; }
  };

  function advance(milliseconds) {
    const end = now + milliseconds;
    while (timers.size) {
      const [id, timer] = [...timers].reduce((first, other) => (other[1].due < first[1].due ? other : first));
      if (timer.due > end) break;
      now = timer.due;
      if (timer.period) timer.due += timer.period;
      else timers.delete(id);
      try { timer.callback(...timer.args); } catch (error) { reportError(error); }
    }
    now = end;
    for (const animation of document.getAnimations()) {
      if (isFinite(animation.effect.getComputedTiming().endTime)) animation.finish();
    }
  }

  return { advance, painted: () => new Promise(done => realFrame(() => realFrame(done))) };
})();
