const byText = new Intl.Collator(undefined, { numeric: true }).compare;

for (const section of document.querySelectorAll(".students")) {
  const body = section.querySelector("tbody");
  const rows = [...body.rows];
  const buttons = [...section.querySelectorAll("button")];
  const cases = buttons.filter((button) => button.dataset.case);

  const wordsOf = (row) => [0, 2].map((at) => row.cells[at].textContent).concat(row.dataset.causes);
  const searchable = new Map(rows.map((row) => [row, wordsOf(row).join(" ").toLowerCase()]));
  section.querySelector("input").addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(" ");
    for (const [row, text] of searchable) row.hidden = !words.every((word) => text.includes(word));
    section.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} shown`;
  });

  const comparisonFor = ({ column, case: index }) => {
    if (column === "1") {
      const mark = (row) => parseFloat(row.cells[1].textContent) || 0;
      return (one, other) => mark(one) - mark(other);
    }
    if (column) return (one, other) => byText(one.cells[column].textContent, other.cells[column].textContent);
    const sign = (row) => (row.cells[3].textContent[index] ?? "").replace(".", "z");
    return (one, other) => byText(sign(one), sign(other));
  };
  let direction = 1;
  for (const button of buttons) {
    button.addEventListener("click", () => {
      direction = button.ariaPressed === "true" ? -direction : 1;
      for (const other of buttons) other.ariaPressed = String(other === button);
      const compare = comparisonFor(button.dataset);
      body.replaceChildren(...rows.sort((one, other) => direction * compare(one, other)));
    });
  }

  body.addEventListener("pointermove", (event) => {
    const line = event.target.closest(".cells div");
    if (!line) return;
    const lines = [...line.parentNode.children];
    const before = lines.indexOf(line) * lines[0].textContent.length;
    const offset = event.clientX - line.getBoundingClientRect().left;
    line.title = cases[before + Math.floor(offset / cases[0].offsetWidth)]?.title ?? "";
  });
}
