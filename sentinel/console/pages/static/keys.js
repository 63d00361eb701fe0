// `data-key="a"` makes a key press a button, follow a link or enter a field.
//
// A key acts only when it goes down and up once, on this page, by itself, outside a field, and
// after the page has been up long enough to be seen. A decision cannot be taken back, so its key
// only proposes it, and Enter must follow. The button gets no focus, or a space would press it.
const SEEN_AFTER_MS = 300;
const TYPING_MS = 500; // A key this soon after another is part of a word, not a decision.
const CONFIRM_MS = 5000;
const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio]), .toggles";
const switchedOn = document.getElementById("keys-on");

// The key of an event, or null if it is not meant as a shortcut.
export function shortcut(event) {
  const chord = event.ctrlKey || event.metaKey || event.altKey;
  if (!switchedOn.checked || chord || event.isComposing || !event.key) return null;
  if (event.target.closest?.(FIELDS)) return null;
  // Some layouts need Shift for a digit or a slash; none needs it for a letter.
  if (event.shiftKey && /^[a-z]$/i.test(event.key)) return null;
  return event.key.toLowerCase();
}

function enter(field) {
  field.closest("details")?.setAttribute("open", "");
  field.focus();
}

let proposed = null;
let lapse;

function propose(button) {
  const prompt = document.getElementById("confirm");
  if (!prompt || button === proposed) return;
  proposed?.classList.remove("proposed");
  button?.classList.add("proposed");
  proposed = button;
  prompt.textContent = button ? `Press Enter to ${button.dataset.does}. Any other key cancels.` : "";
  clearTimeout(lapse);
  lapse = setTimeout(propose, CONFIRM_MS, null);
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
    if (event.key === "Escape" && event.target.closest?.(FIELDS)) event.target.blur();
    const key = shortcut(event);
    const confirmed = key === "enter" ? proposed : null;
    const element = confirmed ?? (key ? document.querySelector(`[data-key="${CSS.escape(key)}"]`) : null);
    if (element) event.preventDefault();
    const inWord = !confirmed && element?.form?.id === "decide" && event.timeStamp - typed < TYPING_MS;
    const fresh = !event.repeat && !down && !inWord && "armed" in document.body.dataset;
    if (event.key?.length === 1) typed = event.timeStamp;
    down = null;
    const decides = fresh && !confirmed && !proposed && element?.name === "choice" && !element.disabled;
    propose(decides ? element : null);
    // A field is entered at once, or a quick typist's next letters would be taken for keys.
    if (element?.matches(FIELDS)) enter(element);
    else if (element && fresh && (confirmed || element.name !== "choice")) down = { code: event.code, element };
  });
  addEventListener("keyup", (event) => {
    const pressed = down;
    down = null;
    if (pressed?.code === event.code) pressed.element.click();
  });
  for (const name of ["blur", "pointerdown"]) {
    addEventListener(name, () => {
      down = null;
      propose(null);
    });
  }
}
