// A page's clock stands still until `tcClock.advance`, so a slow host changes neither an animation nor a time limit.
// tab.py calls this function with the time at which it stands, before any script of the page.
EPOCH => {
  const FRAME = 16;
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
  Date.now = () => EPOCH + now;
  window.Date = new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, args.length ? args : [Date.now()], target),
    apply: () => String(new Date()),
  });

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

  window.tcClock = { advance, painted: () => new Promise(done => realFrame(() => realFrame(done))) };
}
