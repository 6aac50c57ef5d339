// Keys, live search, and posting without leaving the page, so that a failure loses no typed text.

const TYPING_PAUSE_MS = 80;
const STOPPED = "recall ui has stopped, and nothing was saved. Copy what you typed, then run it again.";

const all = (selector) => [...document.querySelectorAll(selector)];
const visible = (element) => element.getClientRects().length > 0 && !element.closest("details:not([open]) > :not(summary)");
const editor = () => document.getElementById("editor");
const isEdited = () => editor()?.classList.contains("edited");

function fit(area) {
  area.style.height = "auto";
  area.style.height = `${area.scrollHeight + area.offsetHeight - area.clientHeight}px`;
}

function settle() {
  all("textarea").filter(visible).forEach(fit);
  const current = document.querySelector(".queue [aria-current]");
  const list = current?.closest("ol");
  if (list) list.scrollTop = current.offsetTop - list.clientHeight * 0.6;
}

function focusOn(element) {
  element.focus();
  if (element.matches("textarea")) element.setSelectionRange(element.value.length, element.value.length);
  else element.select();
}

function report(trouble) {
  const line = document.getElementById("trouble");
  line.textContent = trouble ?? "";
  line.hidden = !trouble;
  if (trouble) line.scrollIntoView({ block: "nearest" });
}

// The page that the form leads to, or nothing if there is none to show.
async function send(form, submitter, signal) {
  const fields = new URLSearchParams(new FormData(form, submitter));
  try {
    const response = await (form.method === "post"
      ? fetch(form.action, { method: "POST", body: fields, signal })
      : fetch(`${form.action}?${fields}`, { signal }));
    const text = await response.text();
    const isPage = response.headers.get("content-type").startsWith("text/html");
    report(isPage ? null : text);
    return isPage && { response, page: new DOMParser().parseFromString(text, "text/html") };
  } catch (error) {
    if (error.name !== "AbortError") report(STOPPED);
  }
}

let pause, asking;
function refresh(form) {
  clearTimeout(pause);
  pause = setTimeout(async () => {
    asking?.abort();
    asking = new AbortController();
    const answer = await send(form, null, asking.signal);
    if (!answer) return;
    document.getElementById("results").replaceChildren(...answer.page.getElementById("results").childNodes);
    if (form.method === "get") history.replaceState(null, "", answer.response.url);
  }, TYPING_PAUSE_MS);
}

async function post(form, submitter) {
  if (document.body.ariaBusy) return;
  if (form !== editor() && isEdited() && !confirm("Discard your edit?")) return;
  document.body.ariaBusy = "true";
  const answer = await send(form, submitter);
  document.body.ariaBusy = null;
  if (!answer) return;
  const { response, page } = answer;
  const stays = response.url === location.href && submitter?.id;
  document.title = page.title;
  document.body.replaceWith(page.body);
  if (response.redirected) history.replaceState(null, "", response.url);
  settle();
  if (!stays) scrollTo(0, 0);
  (stays ? document.getElementById(submitter.id) : document.querySelector("[autofocus]"))?.focus();
}

function step(by) {
  const rows = all(document.querySelector(".switch[open]") ? ".switch [data-row]" : "main [data-row]");
  rows[Math.max(0, rows.indexOf(document.activeElement) + by)]?.focus();
}

function press(key) {
  const target = all("[data-key]").findLast((each) => each.dataset.key === key && visible(each));
  const moves = { j: 1, k: -1 }[key];
  if (moves && (!target || document.querySelector(".switch[open]"))) step(moves);
  else if (target?.matches("input, textarea")) focusOn(target);
  else if (target) target.click();
  else if (key === "/") document.querySelector('[data-key="2"]').click();
  else return false;
  return true;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.altKey) return;
  // The list of keys hides the claim, so none of them judges it.
  if (document.querySelector("#keys:popover-open") && key !== "?") return;
  const inField = target.matches("input, textarea, select");
  if (key === "Escape") {
    if (inField) target.blur();
    document.querySelector(".switch")?.removeAttribute("open");
  } else if (event.ctrlKey || event.metaKey) {
    if (key === "Enter" && (target.closest("#editor") || isEdited())) press("c");
  } else if (key === "ArrowDown" && target.matches("input[type=search]")) {
    event.preventDefault();
    step(1);
  } else if (!inField && (!event.repeat || "jk".includes(key)) && press(key)) {
    // A key that is held down moves, but never judges a row of claims unseen.
    event.preventDefault();
  }
});

addEventListener("input", ({ target }) => {
  if (target.matches("textarea")) fit(target);
  if (target.form?.matches("[data-live]")) refresh(target.form);
  if (!target.closest("#editor")) return;
  const changed = all("#editor textarea").some((area) => area.value !== area.defaultValue);
  editor().classList.toggle("edited", changed || editor().matches(".refused"));
});

addEventListener("reset", ({ target }) => {
  target.classList.remove("edited");
  if (target.matches(".refused")) location.replace(location.href);
  else setTimeout(settle);
});

addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.matches("[data-live]")) refresh(event.target);
  else post(event.target, event.submitter);
});

addEventListener("click", (event) => {
  const { target } = event;
  if (!target.closest(".switch")) document.querySelector(".switch")?.removeAttribute("open");
  const correction = target.closest(".correct > summary")?.parentElement;
  if (!correction || (correction.open && !isEdited())) return;
  // Opened here and now, or the first letters typed would be taken for commands.
  event.preventDefault();
  correction.open = true;
  settle();
  focusOn(editor().elements.text);
});

addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
addEventListener("resize", settle);
settle();
