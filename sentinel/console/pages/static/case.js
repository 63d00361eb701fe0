// The case page: the lease, the form, and locking the buttons when the case is not ours to settle.
import { dropDraft, keepDraft } from "./drafts.js";

const IDLE_MS = 30 * 60 * 1000; // A tab left open overnight must not keep its case.
const form = document.getElementById("decide");

function keepLease({ lease, leaseSeconds }) {
  const csrf = form.elements.csrf.value;
  let active = Date.now();
  let staying = false;
  const present = () => Date.now() - active < IDLE_MS;

  async function renew() {
    if (!present() || document.querySelector(".case-status.closed")) return;
    await fetch(lease, { method: "POST", body: new URLSearchParams({ csrf }) }).catch(() => null);
  }

  renew().then(() => dispatchEvent(new Event("changed")));
  setInterval(renew, Math.min((leaseSeconds * 1000) / 3, 60000));
  addEventListener("refreshed", () => document.querySelector("[data-unclaimed]") && renew());
  for (const name of ["keydown", "pointermove"]) addEventListener(name, () => (active = Date.now()));
  // The server sees to the claim after this form, and a late release could undo a new one.
  addEventListener("submit", (event) => (staying = event.target === form && !event.defaultPrevented));
  addEventListener("pagehide", () => {
    if (!staying) navigator.sendBeacon(lease, new URLSearchParams({ csrf, release: 1 }));
  });
}

function lock() {
  const locked = document.querySelector("[data-locked]") !== null;
  for (const button of document.querySelectorAll("button[name=choice], button[name=start]")) button.disabled = locked;
}

function showDeleted() {
  document.getElementById("case-status").replaceChildren(document.getElementById("deleted").content);
  for (const old of document.querySelectorAll("#due > *, .editor .held, .housekeeping, .evidence > :not(.editors)")) old.remove();
  for (const button of document.querySelectorAll("#decide button")) button.disabled = true;
  lock();
}

function helpWithLabel() {
  form.addEventListener("change", ({ target }) => {
    if (target.closest(".toggles")) target.focus(); // A click does not in Safari, nor does a script's.
    if (target.name !== "right" || !target.checked) return;
    for (const box of form.querySelectorAll("[name=right]")) {
      if ((box.value === "none") !== (target.value === "none")) box.checked = false;
    }
  });
  form.addEventListener("keydown", (event) => {
    const toggles = event.target.closest(".toggles");
    if (!toggles || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") event.preventDefault();
    if (/^\d$/.test(event.key)) {
      if (!event.repeat) toggles.querySelector(`label:nth-child(${event.key}):not(:last-child) input`)?.click();
    } else if (/^(\S|Dead|Process)$/u.test(event.key)) {
      const { note } = form.elements; // Whoever types a letter here is starting the note.
      note.focus();
      note.setSelectionRange(note.value.length, note.value.length);
    }
  });
}

function helpWithEditor(page) {
  let typed = !("fresh" in page.dataset);
  page.addEventListener("input", ({ target }) => (typed ||= target.closest(".editor") !== null));
  page.addEventListener("keydown", (event) => {
    const chord = event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat;
    if (chord) event.target.closest(".editor")?.querySelector("[name=choice]").click();
  });
  page.addEventListener("click", (event) => {
    const editor = document.getElementById(event.target.closest("[name=start]")?.dataset.editor);
    const written = [...(editor?.querySelectorAll("textarea") ?? [])].some((one) => one.value.trim());
    if (typed && written && !confirm("Replace what you have written with this answer?")) event.preventDefault();
  });
  // Approve serves the primary as it is, and is easily taken for "approve my correction".
  form.addEventListener("submit", (event) => {
    const other = event.submitter?.name === "choice" && !event.submitter.closest(".editor");
    const written = [...page.querySelectorAll(".editor[open] textarea")].some((one) => one.value.trim());
    if (other && written && !confirm(`Leave what you have written unused, and ${event.submitter.dataset.does}?`)) event.preventDefault();
  });
}

function sendOnce() {
  // A second press while the first is on its way would only meet its own decision.
  let sent = 0;
  form.addEventListener("submit", (event) => {
    if (event.defaultPrevented) return;
    if (Date.now() - sent < 2000) event.preventDefault();
    else sent = Date.now();
  });
}

export function startCase(page) {
  // A notice follows only a form that was stored.
  const notice = document.querySelector(".notice");
  if (notice) dropDraft(notice.dataset.settled ?? page?.dataset.case);
  if (!page) return;
  // After a refused form, a reload should show the case, not send the form again.
  if (!location.pathname.endsWith(page.dataset.case)) history.replaceState(null, "", page.dataset.address);
  if (page.dataset.lease) keepLease(page.dataset);
  helpWithLabel();
  keepDraft(form, page.dataset.case, "sent" in page.dataset);
  helpWithEditor(page);
  sendOnce();
  document.querySelector(".housekeeping form")?.addEventListener("submit", () => dropDraft(page.dataset.case));
  addEventListener("gone", showDeleted, { once: true });
  lock();
  addEventListener("refreshed", lock);
}
