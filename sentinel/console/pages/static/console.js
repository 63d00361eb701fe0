// Every page works without script. This adds keys, live updates, countdowns and the lease.
import { startCase } from "./case.js";
import { startClocks } from "./clocks.js";
import { guardDrafts } from "./drafts.js";
import { startKeys } from "./keys.js";
import { startLive } from "./live.js";
import { startOutcomes } from "./outcomes.js";
import { startQueue } from "./queue.js";

const root = document.documentElement;

// A fragment is never sent to a server, so a link can carry a token without leaving it in a log.
function signInFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  const token = location.hash.slice("#token=".length);
  history.replaceState(null, "", location.pathname + location.search);
  const form = document.getElementById("sign-in");
  if (!form) return; // A link must not change who is signed in.
  try {
    form.elements.token.value = decodeURIComponent(token);
  } catch {
    form.elements.token.value = token;
  }
  form.requestSubmit();
}

function switchTheme() {
  const { theme } = root.dataset;
  const dark = theme === "auto" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `sentinel_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

function returnWhenUp(page) {
  setInterval(async () => {
    const response = await fetch(page, { method: "HEAD" }).catch(() => null);
    if (response && response.status < 500) location.replace(page);
  }, 3000);
}

// The second half of a double click may land on the next page, whose form expects the new state.
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest("button")?.form?.method === "post") event.preventDefault();
}

addEventListener("click", ignoreSecondClick);
signInFromLink();
addEventListener("hashchange", signInFromLink);
document.getElementById("theme")?.addEventListener("click", switchTheme);
guardDrafts();
const retry = document.querySelector("[data-retry]");
if (retry) returnWhenUp(retry.dataset.retry);

startClocks();
if (document.getElementById("queue")) startQueue();
if (document.getElementById("outcomes")) startOutcomes(document.getElementById("outcomes"));
startCase(document.getElementById("case"));
if (document.getElementById("keys-on")) startKeys();
if (document.body.dataset.revision) startLive();
