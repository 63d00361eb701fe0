// `data-key="a"` makes a key press a button, follow a link or enter a field.
//
// A decision cannot be taken back, so a key acts only when it goes down and up once, on this
// page, by itself, outside a field, and after the page has been up long enough to be seen.
const SEEN_AFTER_MS = 300;
const TYPING_MS = 500; // A key this soon after another is part of a word, not a decision.
const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";
const switchedOn = document.getElementById("keys-on");

// The key of an event, or null if it is not meant as a shortcut.
export function shortcut(event) {
  const chord = event.ctrlKey || event.metaKey || event.altKey;
  if (!switchedOn.checked || chord || event.isComposing || !event.key) return null;
  if (event.target.closest?.(FIELDS)) return null;
  // Some layouts need Shift for a digit or a slash; none needs it for a letter.
  if (event.shiftKey && /^[a-z]$/i.test(event.key)) return null;
  // Among the label's numbered boxes, a digit ticks one.
  if (event.target.closest?.(".toggles") && /^\d$/.test(event.key)) return null;
  return event.key.toLowerCase();
}

function enter(field) {
  field.closest("details")?.setAttribute("open", "");
  field.focus();
}

export function startKeys() {
  let down = null;
  let typed = -Infinity;
  setTimeout(() => (document.body.dataset.armed = ""), SEEN_AFTER_MS);

  switchedOn.checked = localStorage.getItem("sentinel-keys") !== "off";
  switchedOn.addEventListener("change", () => {
    localStorage.setItem("sentinel-keys", switchedOn.checked ? "on" : "off");
  });

  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.target.closest?.(`${FIELDS}, .toggles`)) event.target.blur();
    const key = shortcut(event);
    const element = key ? document.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
    if (element) event.preventDefault();
    const inWord = element?.name === "choice" && event.timeStamp - typed < TYPING_MS;
    const fresh = !event.repeat && !down && !inWord && "armed" in document.body.dataset;
    if (key?.length === 1) typed = event.timeStamp;
    down = null;
    // A field is entered at once, or a quick typist's next letters would be taken for keys.
    if (element?.matches(FIELDS)) enter(element);
    else if (element && fresh) down = { code: event.code, element };
  });
  addEventListener("keyup", (event) => {
    const pressed = down;
    down = null;
    if (pressed?.code === event.code) pressed.element.click();
  });
  addEventListener("blur", () => (down = null));
}
