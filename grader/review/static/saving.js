// Saves every form as the marker types. One with data-autosave is saved as a decision, and any
// other that has a "draft" field is kept as a draft until its button is pressed.
const TYPING_MILLISECONDS = 250;
const RETRY_MILLISECONDS = 2000;
// Browsers finish a request after the page has gone only if it is smaller than this.
const KEEPALIVE_BYTES = 30000;
const savers = new Map();

export function post(address, fields) {
  const body = new URLSearchParams(fields);
  const keepalive = body.toString().length < KEEPALIVE_BYTES;
  return fetch(address, { method: "POST", body, keepalive, headers: { Accept: "application/json" } });
}

class Saver {
  constructor(form) {
    this.form = form;
    this.isDecision = "autosave" in form.dataset;
    this.name = crypto.getRandomValues(new Uint32Array(3)).join("-");
    this.number = 0;
    this.edit = 0;
    this.isUnsaved = false;
  }

  // Typing in one field is one edit, which Undo takes back as a whole. Anything else starts another.
  changed(typedIn) {
    if (!typedIn || typedIn !== this.typedIn) this.edit++;
    this.typedIn = typedIn;
    this.isUnsaved = true;
    this.say("Saving…");
    this.timer ??= setTimeout(() => this.flush(), typedIn ? TYPING_MILLISECONDS : 0);
  }

  // Resolves to false if the server could not be reached, so that something is still unsaved.
  flush() {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.sending ??= this.sendAll().finally(() => (this.sending = undefined));
    return this.sending;
  }

  async sendAll() {
    while (this.isUnsaved) {
      try {
        await this.send();
      } catch (error) {
        this.isUnsaved = true;
        const why = error.cause ?? "The site does not answer.";
        this.say(`Not saved yet. ${why} Keep this page open, and it will try again.`, "bad");
        this.timer ??= setTimeout(() => this.flush(), RETRY_MILLISECONDS);
        return false;
      }
    }
    return true;
  }

  async send() {
    this.isUnsaved = false;
    const fields = new FormData(this.form);
    fields.set("form", this.name);
    fields.set("number", ++this.number);
    fields.set("edit", this.edit);
    const drafts = document.querySelector("[data-drafts]").dataset.drafts;
    const response = await post(this.isDecision ? this.form.getAttribute("action") : drafts, fields);
    const answer = await response.json();
    // After a 403, the marker can sign in again in another tab, and the save then goes through.
    if (response.status >= 500 || response.status === 403) throw new Error("", { cause: answer.message });
    this.wasRefused = !response.ok;
    if (this.wasRefused) return this.say(`Not saved. ${answer.message}`, "bad");
    if (answer.is_overtaken) return;
    if (this.isDecision) {
      this.form.elements.seen.value = answer.seen;
      this.form.dispatchEvent(new CustomEvent("saved", { bubbles: true, detail: answer }));
    }
    if (answer.warning) this.say(answer.warning, "bad");
    else if (answer.problem) this.say(answer.problem, "draft");
    else if (!this.isUnsaved) this.say(this.isDecision ? "Saved" : "Kept as a draft", "good");
  }

  say(text, kind = "") {
    const state = this.form.querySelector("[data-state]");
    if (!state || (!kind && state.dataset.state === "bad")) return;
    state.textContent = text;
    state.dataset.state = kind;
  }
}

function saverOf(form) {
  if (!form || !("autosave" in form.dataset || form.elements.draft)) return undefined;
  if (!savers.has(form)) savers.set(form, new Saver(form));
  return savers.get(form);
}

// Saves a form that a script has changed. Resolves to true once that has worked.
export async function saveNow(form) {
  const saver = saverOf(form);
  saver.changed();
  return (await saver.flush()) && !saver.wasRefused;
}

const isBusy = () => [...savers.values()].some((saver) => saver.isUnsaved || saver.sending);

// Resolves to false, and shows the form at fault, if something could not be saved.
async function flushAll() {
  for (const saver of savers.values()) {
    if ((await saver.flush()) && !saver.wasRefused) continue;
    saver.form.scrollIntoView({ block: "nearest" });
    // Trying again would not help after a refusal, so it holds the marker back only once.
    saver.wasRefused = false;
    return false;
  }
  return true;
}

function restore(form, draft) {
  for (const field of form.elements) {
    if (!field.name || ["hidden", "submit", "button"].includes(field.type)) continue;
    const values = draft[field.name] ?? [];
    if (["checkbox", "radio"].includes(field.type)) field.checked = values.includes(field.value);
    else field.value = values[0] ?? "";
  }
  const saver = saverOf(form);
  saver.say(saver.isDecision ? "This is your draft. It does not count yet." : "This is your draft.", "draft");
  form.closest("details")?.setAttribute("open", "");
}

for (const field of document.querySelectorAll("[data-kept]")) {
  const draft = JSON.parse(field.dataset.kept);
  if (draft) restore(field.form, draft);
}

document.addEventListener("input", ({ target }) => {
  const isATick = ["checkbox", "radio"].includes(target.type);
  saverOf(target.form)?.changed(isATick ? undefined : target);
});

// Leaving the page waits for its saves, so that the next page shows them.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]");
  const hasARefusal = [...savers.values()].some((saver) => saver.wasRefused);
  if (!link || !(isBusy() || hasARefusal) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (await flushAll()) location.assign(link.href);
});

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented) return;
  if ("autosave" in form.dataset) {
    event.preventDefault();
    saverOf(form).flush();
  } else if (isBusy()) {
    event.preventDefault();
    // A form can't be sent again while its first event is still being handled.
    if (await flushAll()) setTimeout(() => form.requestSubmit(submitter));
  }
});

// A closing tab can't wait for an earlier save's answer. The server puts them in order.
function sendAtOnce() {
  for (const saver of savers.values()) {
    if (saver.isUnsaved) saver.send().catch(() => saver.changed());
  }
}

addEventListener("pagehide", sendAtOnce);
addEventListener("beforeunload", (event) => {
  const hasFailed = (saver) => saver.isUnsaved && saver.form.querySelector('[data-state="bad"]');
  if ([...savers.values()].some(hasFailed)) event.preventDefault();
  // This comes before the request for the next page, which may be this one again.
  else sendAtOnce();
});
// A page that the Back button brings back would not show what has been saved since it was loaded.
addEventListener("pageshow", (event) => event.persisted && location.reload());
