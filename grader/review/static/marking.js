// The working parts of a submission's page and of the repair editor.
import { post, saveNow } from "./saving.js";

const PRESENCE_MILLISECONDS = 5000;
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

// Items

// A level and a typed score are alternatives. This runs before the form is read for saving.
on("input", "[data-item] [name=choice]", ({ form }) => (form.elements.score.value = ""));
on("input", "[data-item] [name=score]", ({ form }) => {
  for (const choice of all("[name=choice]", form)) choice.checked = false;
});

on("click", "[data-clear]", ({ form }) => {
  for (const tick of all(":checked", form)) tick.checked = false;
  form.elements.score.value = form.elements.reason.value = "";
  saveNow(form);
});

on("click", "[data-unlock]", (button) => {
  const item = button.closest("[data-item]");
  one("fieldset", item).disabled = false;
  item.focus();
  button.remove();
});

// "Next" and the files' tabs lead to the item that the marker was last on.
on("focusin", "[data-item]", ({ dataset }) => {
  for (const link of all("[data-keeps-item]")) {
    const address = new URL(link.href);
    address.searchParams.set("item", dataset.item);
    link.href = address;
  }
});

document.addEventListener("saved", ({ detail: answer }) => {
  one("[data-total]").innerHTML = answer.total;
  one("[data-undo]").hidden = false;
  for (const item of all("[data-item]")) {
    const [points, isMarked] = answer.items[item.dataset.item] ?? ["", false];
    one("[data-points]", item).textContent = points;
    item.classList.toggle("asks", !isMarked);
  }
});

// Comments

function newComment(template, fields) {
  const form = one(template)?.content.querySelector("form").cloneNode(true);
  for (const [name, value] of Object.entries(form ? fields : {})) form.elements[name].value = value;
  return form;
}

function commentOnLine(line) {
  const form = newComment("[data-new-comment]", { line: line.dataset.line });
  if (!form) return;
  line.after(form);
  form.elements.text.focus();
}

on("click", ".source [data-line]", (line) => getSelection().isCollapsed && commentOnLine(line));
one("[data-go-to-line]")?.addEventListener("submit", (event) => {
  event.preventDefault();
  commentOnLine(one(`#line-${one("input", event.target).valueAsNumber}`));
});

// A comment on a line or a page goes once it is empty. The one on the whole work stays to type in.
async function dropIfEmpty(form) {
  const isEmpty = () => !form.elements.text.value.trim();
  if (!isEmpty() || !(await saveNow(form))) return;
  if (isEmpty() && form.closest(".files")) form.remove();
}

on("click", "[data-delete]", ({ form }) => {
  form.elements.text.value = "";
  dropIfEmpty(form);
});
on("focusout", ".files [data-comment]", (form, event) => {
  if (document.hasFocus() && !form.contains(event.relatedTarget)) dropIfEmpty(form);
});

// Pins

function place(pin, x, y) {
  const within = (percent) => Math.round(10 * Math.min(100, Math.max(0, percent))) / 10;
  [x, y] = [within(x), within(y)];
  pin.elements.x.value = x;
  pin.elements.y.value = y;
  pin.style.setProperty("--x", `${x}%`);
  pin.style.setProperty("--y", `${y}%`);
}

function spotOf(event, sheet) {
  const { left, top, width, height } = sheet.getBoundingClientRect();
  return [(100 * (event.clientX - left)) / width, (100 * (event.clientY - top)) / height];
}

function addPin(sheet, x, y) {
  const pin = newComment("[data-new-pin]", { page: sheet.dataset.page });
  if (!pin) return;
  sheet.append(pin);
  place(pin, x, y);
  pin.elements.text.focus();
}

const saveIfWritten = (pin) => pin.elements.text.value.trim() && saveNow(pin);

on("click", ".sheet > img", ({ parentElement: sheet }, event) => addPin(sheet, ...spotOf(event, sheet)));
on("click", "[data-add-pin]", ({ dataset }) => addPin(one(`[data-page="${dataset.addPin}"]`), 50, 50));

on("keydown", "[data-movable]", ({ form: pin }, event) => {
  const step = { ArrowLeft: [-2, 0], ArrowRight: [2, 0], ArrowUp: [0, -2], ArrowDown: [0, 2] }[event.key];
  if (!step) return;
  event.preventDefault();
  place(pin, Number(pin.elements.x.value) + step[0], Number(pin.elements.y.value) + step[1]);
  saveIfWritten(pin);
});

on("pointerdown", "[data-movable]", (dot, { pointerId }) => {
  const pin = dot.form;
  let hasMoved = false;
  dot.setPointerCapture(pointerId);
  dot.onpointermove = (event) => {
    hasMoved = true;
    place(pin, ...spotOf(event, pin.parentElement));
  };
  dot.onlostpointercapture = () => {
    dot.onpointermove = null;
    if (hasMoved) saveIfWritten(pin);
  };
});

async function showPdf(pages) {
  const response = await fetch(pages.dataset.pdf);
  if (!response.ok) throw new Error(response.statusText);
  pages.innerHTML = await response.text();
  for (const pin of all(".pin", pages)) place(pin, pin.elements.x.value, pin.elements.y.value);
  for (const image of all("img", pages)) {
    image.onerror = () => {
      const message = one("[data-broken-page]").cloneNode(true);
      message.hidden = false;
      image.parentElement.before(message);
    };
  }
}

for (const pages of all("[data-pdf]")) {
  showPdf(pages).catch(() => (one("p", pages).firstChild.textContent = "The pages could not be loaded. "));
}

// Telling the other markers which work is open, and hearing from them

const work = one("[data-presence]");

async function reportIn() {
  const response = await post(work.dataset.presence, { page: work.dataset.pageName });
  if (!response.ok) return;
  const { notices, others } = await response.json();
  one("[data-others]").hidden = !others;
  one("[data-others] span").textContent = others;
  if (notices.trim()) one("[data-live-notices]").insertAdjacentHTML("beforeend", notices);
}

if (work) {
  setInterval(() => reportIn().catch(() => {}), PRESENCE_MILLISECONDS);
  addEventListener("pagehide", () => {
    post(work.dataset.presence, { page: work.dataset.pageName, has_closed: "yes" }).catch(() => {});
  });
  // The rubric stays below the student's name, however many lines that takes.
  const setHeight = () => document.body.style.setProperty("--work-height", `${work.offsetHeight}px`);
  new ResizeObserver(setHeight).observe(work);
}

// The repair editor

for (const editor of all(".editor")) {
  const [source, gutter] = [one("textarea", editor), one(".gutter", editor)];
  const errorLine = Number(editor.dataset.line);
  const lines = () => source.value.split("\n");
  const number = () => {
    const numbers = lines().map((_, at) => (at + 1 === errorLine ? `<mark>${errorLine}</mark>` : at + 1));
    gutter.innerHTML = numbers.join("\n");
    gutter.scrollTop = source.scrollTop;
  };
  source.addEventListener("input", number);
  source.addEventListener("scroll", () => (gutter.scrollTop = source.scrollTop));
  number();
  const start = errorLine > 1 ? lines().slice(0, errorLine - 1).join("\n").length + 1 : 0;
  source.setSelectionRange(start, start);
  if (errorLine) {
    const lineHeight = parseFloat(getComputedStyle(source).lineHeight);
    source.scrollTop = errorLine * lineHeight - source.clientHeight / 2;
    source.style.setProperty("--error-line", errorLine - 1);
  }
}

// Times in the history are shown on the reader's own clock.
for (const time of all("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}
