// Countdowns and ages, by the server's clock: an analyst's own may be minutes out.
const skew = Number(document.body.dataset.now) - Date.now() / 1000;

// These two mirror `duration` and `clock` in sentinel/text/formats.py.
function duration(seconds) {
  for (const [size, unit, start] of [[86400, "d", 2], [3600, "h", 2], [60, "min", 1]]) {
    if (seconds >= size * start) return `${Math.floor(seconds / size)} ${unit}`;
  }
  return `${seconds} s`;
}

function clock(seconds) {
  if (seconds >= 7200) return duration(seconds);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function show(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function tick() {
  const now = Date.now() / 1000 + skew;
  const whole = (seconds) => Math.max(Math.floor(seconds), 0);
  for (const element of document.querySelectorAll("[data-until]")) {
    const left = whole(element.dataset.until - now);
    show(element, clock(left));
    element.classList.toggle("urgent", left < 60);
  }
  for (const element of document.querySelectorAll("[data-since]")) {
    show(element, `${duration(whole(now - element.dataset.since))} ago`);
  }
}

export function startClocks() {
  tick();
  setInterval(tick, 1000);
}
