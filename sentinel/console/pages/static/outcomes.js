// Sends the form in place, so that the file stays chosen between Check and Import.
export function startOutcomes(form) {
  const result = document.getElementById("result");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new FormData(form, event.submitter);
    const buttons = form.querySelectorAll("button");
    for (const button of buttons) button.disabled = true;
    result.textContent = "Reading the file…";
    try {
      const response = await fetch("/outcomes", { method: "POST", body });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const shown = page.getElementById("result") ?? page.getElementById("main");
      result.replaceChildren(...shown.childNodes);
    } catch {
      result.textContent = "No result came back. If the file has changed, choose it again. It is safe to send it twice.";
    }
    for (const button of buttons) button.disabled = false;
    event.submitter?.focus();
    result.scrollIntoView({ block: "nearest" });
  });
}
