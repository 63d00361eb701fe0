// What an analyst has put into a case's form, kept for this tab and for this sign-in only.
const PREFIX = "sentinel-draft-";
const OWNER = "sentinel-drafts-of";
const signOuts = new BroadcastChannel("sentinel-sign-out");
let ended = false;

export const dropDraft = (id) => sessionStorage.removeItem(PREFIX + id);

export function dropDrafts() {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}

function end() {
  ended = true;
  dropDrafts();
}

// On every page: another tab may have signed out, and someone else may have signed in.
export function guardDrafts() {
  const { session } = document.body.dataset;
  if (!session || sessionStorage.getItem(OWNER) !== session) dropDrafts();
  if (!session) return;
  sessionStorage.setItem(OWNER, session);
  document.getElementById("sign-out")?.addEventListener("submit", () => {
    end();
    signOuts.postMessage(session);
  });
  signOuts.addEventListener("message", ({ data }) => {
    if (data !== session) return;
    end();
    for (const field of document.querySelectorAll("textarea")) field.value = "";
  });
}

const ticks = (field) => field.type === "checkbox" || field.type === "radio";
const fields = (form) => [...form.elements].filter((one) => one.name && one.matches("textarea, select, input:not([type=hidden])"));

function save(form, id) {
  if (ended) return;
  const draft = {};
  for (const field of fields(form)) if (!ticks(field) || field.checked) (draft[field.name] ??= []).push(field.value);
  sessionStorage.setItem(PREFIX + id, JSON.stringify(draft));
}

function restore(form, draft) {
  const calls = () => document.querySelectorAll(".call");
  while (calls().length && calls().length < draft.tool?.length) calls()[0].after(calls()[0].cloneNode(true));
  for (const field of fields(form)) {
    if (ticks(field)) field.checked = draft[field.name]?.includes(field.value) ?? false;
    else if ((field.value = draft[field.name]?.shift() ?? "")) field.closest("details")?.setAttribute("open", "");
  }
  // The case has ended meanwhile, so the page has no editor for these.
  const left = [...(draft.content ?? []), ...(draft.arguments ?? [])].filter((text) => text.trim());
  const box = document.getElementById("unsent");
  if (box && left.length) [box.hidden, box.querySelector("textarea").value] = [false, left.join("\n\n")];
}

// `sent` is whether the page came back from its own form, and so has the latest of everything.
export function keepDraft(form, id, sent) {
  const draft = JSON.parse(sessionStorage.getItem(PREFIX + id));
  if (sent) save(form, id);
  else if (draft) restore(form, draft);
  for (const name of ["input", "change"]) addEventListener(name, ({ target }) => target.form === form && save(form, id));
}
