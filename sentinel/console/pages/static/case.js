// The case page: the lease, the draft, and locking the buttons when the case is not ours to settle.
const IDLE_MS = 30 * 60 * 1000; // A tab left open overnight must not keep its case.
const form = document.getElementById("decide");
const draftKey = (id) => `sentinel-draft-${id}`;
const texts = () => [...form.querySelectorAll("textarea[name]")];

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
  form.addEventListener("submit", () => (staying = true));
  addEventListener("pagehide", () => {
    if (!staying) navigator.sendBeacon(lease, new URLSearchParams({ csrf, release: 1 }));
  });
}

// For this tab only, so that a reload or a new sign-in does not lose what was typed.
function keepDraft(id) {
  const saved = JSON.parse(sessionStorage.getItem(draftKey(id)) ?? "{}");
  for (const field of texts().filter((one) => !one.value && saved[one.name])) {
    field.value = saved[field.name];
    field.closest("details")?.setAttribute("open", "");
  }
  form.addEventListener("input", () => {
    const draft = Object.fromEntries(texts().map((field) => [field.name, field.value]));
    sessionStorage.setItem(draftKey(id), JSON.stringify(draft));
  });
}

function lock() {
  const locked = document.querySelector("[data-locked]") !== null;
  for (const button of document.querySelectorAll("button[name=choice]")) button.disabled = locked;
}

function helpWithForm() {
  form.addEventListener("change", ({ target }) => {
    if (target.name !== "right" || !target.checked) return;
    for (const box of form.querySelectorAll("[name=right]")) {
      if ((box.value === "none") !== (target.value === "none")) box.checked = false;
    }
  });
  form.addEventListener("keydown", (event) => {
    const toggles = event.target.closest(".toggles");
    if (toggles && event.key === "Enter") event.preventDefault();
    if (toggles && /^[1-9]$/.test(event.key) && !event.repeat) {
      toggles.querySelector(`label:nth-child(${event.key}):not(:last-child) input`)?.click();
    }
  });
  const { content } = form.elements;
  content?.addEventListener("keydown", (event) => {
    const chord = event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && chord && !event.repeat) document.getElementById("send").click();
  });
  form.querySelector("[data-template]")?.addEventListener("click", ({ target }) => {
    content.setRangeText(target.dataset.template);
    content.focus();
  });
  // The second half of a double click may land on the next case's button.
  addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("[name=choice]")) event.preventDefault();
  });
  // A second press while the first is on its way would only meet its own decision.
  let sent = 0;
  form.addEventListener("submit", (event) => {
    if (Date.now() - sent < 2000) event.preventDefault();
    else sent = Date.now();
  });
}

export function startCase(page) {
  // A notice follows only a form that was stored.
  const notice = document.querySelector(".notice");
  if (notice) sessionStorage.removeItem(draftKey(notice.dataset.settled ?? page?.dataset.case));
  if (!page) return;
  // After a refused form, a reload should show the case, not send the form again.
  if (!location.pathname.endsWith(page.dataset.case)) history.replaceState(null, "", page.dataset.address);
  if (page.dataset.lease) keepLease(page.dataset);
  keepDraft(page.dataset.case);
  helpWithForm();
  lock();
  addEventListener("refreshed", lock);
}
