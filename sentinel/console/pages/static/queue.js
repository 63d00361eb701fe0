// Moving through the queue by keyboard, and unfolding a storm in place.
import { shortcut } from "./keys.js";
import { fetchPage } from "./live.js";

const queue = document.getElementById("queue");
const addresses = new WeakMap();

function move(step) {
  const links = [...queue.querySelectorAll("a.what")].filter((a) => !a.closest("details:not([open])"));
  const here = document.activeElement.closest("li")?.querySelector("a.what");
  links[here ? links.indexOf(here) + step : 0]?.focus();
}

function fold() {
  const storm = document.activeElement.closest("li:has(.storm)")?.querySelector(".storm");
  if (storm?.contains(document.activeElement)) storm.closest("li").querySelector("a.what").focus();
  storm?.toggleAttribute("open");
}

async function unfold(storm) {
  const slot = storm.querySelector("[data-keep]");
  if (!addresses.has(slot)) addresses.set(slot, slot.querySelector("a").href);
  const page = await fetchPage(addresses.get(slot)).catch(() => null);
  const listing = page?.querySelector(".listing");
  if (listing) slot.replaceChildren(listing);
}

export function startQueue() {
  addEventListener("keydown", (event) => {
    const key = shortcut(event);
    if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
    if (key === "x" && !event.repeat) fold();
  });
  // `toggle` does not bubble.
  queue.addEventListener("toggle", ({ target }) => target.matches(".storm[open]") && unfold(target), true);
}
