// A click on a heading sorts by its column: largest first, then smallest first, then as it was.
"use strict";

for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const asGiven = [...body.rows];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const isNumeric = heading.classList.contains("number");
    const keyOf = (row) => {
      const cell = row.cells[column];
      if (isNumeric) return "value" in cell.dataset ? Number(cell.dataset.value) : null;
      return cell.textContent === "-" ? null : cell.textContent.trim();
    };
    const sort = () => {
      const orders = isNumeric ? ["descending", "ascending", null] : ["ascending", "descending", null];
      const order = orders[(orders.indexOf(heading.getAttribute("aria-sort")) + 1) % orders.length];
      for (const each of headings) each.removeAttribute("aria-sort");
      const rows = [...asGiven];
      if (order) {
        heading.setAttribute("aria-sort", order);
        const sign = order === "ascending" ? 1 : -1;
        rows.sort((first, second) => {
          const [a, b] = [keyOf(first), keyOf(second)];
          // What is unknown comes last either way.
          if (a === null || b === null) return (a === null) - (b === null);
          return sign * (isNumeric ? a - b : a.localeCompare(b));
        });
      }
      body.append(...rows);
    };
    heading.tabIndex = 0;
    heading.addEventListener("click", sort);
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sort());
  });
}
