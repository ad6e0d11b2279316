// Sends an upload, and follows its check. Both also work without this script.
const JSON_PLEASE = { Accept: "application/json" };
const LOST =
  "The connection was lost, so there is no receipt. Load this page again to see whether the attempt is listed. If it is not, hand it in again.";

async function send(form) {
  const megabytes = [...form.files.files].reduce((sum, file) => sum + file.size, 0) / 2 ** 20;
  if (megabytes > form.dataset.maxMb) {
    return `That is ${Math.ceil(megabytes)} MB, and the limit is ${form.dataset.maxMb} MB. Nothing was handed in.`;
  }
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form), headers: JSON_PLEASE });
    if (response.headers.get("Content-Type") !== "application/json") {
      // This is from the web server or its proxy, and not from the app.
      return response.headers.get("Content-Type")?.startsWith("text/plain") ? await response.text() : LOST;
    }
    const answer = await response.json();
    if (answer.next) location.assign(answer.next);
    return answer.message;
  } catch {
    return LOST;
  }
}

document.querySelector("[data-upload]")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const [button, state, refusal] = ["button", "[data-state]", "[data-refusal]"].map((part) => form.querySelector(part));
  [button.disabled, refusal.hidden, state.textContent] = [true, true, "Sending. Wait for your receipt."];
  const message = await send(form);
  [button.disabled, refusal.hidden, refusal.textContent, state.textContent] = [false, !message, message ?? "", ""];
});

function tagFor([id, hasPassed]) {
  const tag = document.createElement("span");
  tag.className = `tag ${{ true: "pass", false: "wrong", null: "review" }[hasPassed]}`;
  tag.textContent = `${{ true: "✓", false: "✗", null: "…" }[hasPassed]} ${id}`;
  return tag;
}

async function follow(card, asked = 0) {
  let wait = 5000;
  try {
    const state = await (await fetch(card.dataset.progress, { headers: JSON_PLEASE })).json();
    if (state.stage && state.stage !== card.dataset.stage) return location.reload();
    card.querySelector("[role=status]").textContent = state.text ?? state.message;
    card.querySelector(".so-far").replaceChildren(...(state.cases ?? []).flatMap((one) => [tagFor(one), " "]));
    // On a quiet site the turn comes at once, so the first few questions are quick.
    wait = Math.min(state.wait ?? wait, 200 * 2 ** asked);
  } catch {
    card.querySelector("[role=status]").textContent = "The site can't be reached just now. Your work is handed in.";
  }
  setTimeout(follow, wait, card, Math.min(asked + 1, 10));
}

const card = document.querySelector("[data-progress]");
if (card) follow(card);
