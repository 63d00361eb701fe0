// Keeps each `[data-live]` region current. It changes only the nodes that differ, so focus, open
// folds and scroll stay, and it waits while the analyst has text selected in a region.
import { tick } from "./clocks.js";
import { dropDrafts } from "./drafts.js";

const POLL_MS = 1500;
const HIDDEN_POLL_MS = 10000;
const STALE_MS = 30000; // A lease runs out without changing the revision.
const PROBLEMS = {
  401: "You are signed out. Reload the page to sign in again.",
  403: "Your role no longer allows this page.",
  404: "This case has been deleted.",
  503: "The database is not answering, so this page may be out of date. Still trying.",
};

async function get(address) {
  const headers = { "X-Sentinel-Refresh": "1" };
  const response = await fetch(address, { headers, signal: AbortSignal.timeout(20000) });
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  return response.text();
}

export async function fetchPage(address) {
  return new DOMParser().parseFromString(await get(address), "text/html");
}

const identity = (node) => `${node.nodeName} ${node.dataset?.id ?? node.classList?.[0] ?? ""}`;

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = new Map();
  for (const child of old.childNodes) {
    spare.set(identity(child), [...(spare.get(identity(child)) ?? []), child]);
  }
  const children = [...fresh.childNodes].map((child) => {
    const match = spare.get(identity(child))?.shift();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  // Moving a node takes its focus away, so the others are arranged around the focused one.
  const anchor = children.find((child) => child.contains(document.activeElement));
  let cursor = old.firstChild;
  for (const child of children) {
    if (child === cursor || child === anchor) cursor = child.nextSibling;
    else old.insertBefore(child, cursor);
  }
}

function inUse(region) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && selection.containsNode(region, true);
  return selected || region.querySelector(":active") !== null;
}

export function startLive() {
  const source = document.querySelector("[data-source]")?.dataset.source ?? location.href;
  const stale = document.getElementById("stale");
  let { revision } = document.body.dataset;
  let refreshed = Date.now();
  let polled = 0;
  let busy = false;

  async function refresh() {
    const current = await get("/revision");
    if (current === revision && stale.hidden && Date.now() - refreshed < STALE_MS) return;
    const page = await fetchPage(source);
    // Someone else has signed in from another tab, and must not find this one's draft.
    if (page.body.dataset.session !== document.body.dataset.session) return location.reload();
    const regions = [...document.querySelectorAll("[data-live]")];
    const free = regions.filter((region) => !inUse(region));
    for (const region of free) morph(region, page.getElementById(region.id));
    document.title = page.title;
    if (free.length === regions.length) [revision, refreshed] = [current, Date.now()];
    tick();
    dispatchEvent(new Event("refreshed"));
  }

  async function poll() {
    if (busy || (document.hidden && Date.now() - polled < HIDDEN_POLL_MS)) return;
    [busy, polled] = [true, Date.now()];
    try {
      await refresh();
      stale.hidden = true;
    } catch (error) {
      const problem = PROBLEMS[error.status] ?? "Sentinel is not answering. Still trying.";
      if (stale.textContent !== problem) stale.textContent = problem;
      stale.hidden = false;
      if (error.status === 401) dropDrafts();
      if (error.status === 404) dispatchEvent(new Event("gone"));
    }
    busy = false;
  }

  setInterval(poll, POLL_MS);
  addEventListener("changed", poll);
  document.addEventListener("visibilitychange", poll);
}
