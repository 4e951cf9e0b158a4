"use strict";
(() => {
  const part = (selector) => document.querySelector(`#columns ${selector}`);
  const data = JSON.parse(part("script[type='application/json']").textContent);
  const rows = data.rows.map((row) => row.with(2, data.fates[row[2]]));
  const headers = [...part("thead tr").cells];
  const search = part("input");
  const first = Number(part("table").dataset.first);
  const collator = new Intl.Collator("en", { numeric: true });
  const printedRows = 200;
  let limit = first;

  function show() {
    const wanted = search.value.trim().toLowerCase();
    const found = rows.filter((row) => `${row[1]}\n${row[2]}`.toLowerCase().includes(wanted));
    const shown = found.slice(0, limit);
    const body = part("tbody");
    body.replaceChildren();
    for (const row of shown) {
      const line = body.insertRow();
      line.classList.toggle("kept", row[2].startsWith("Kept"));
      row.forEach((textContent, at) =>
        Object.assign(line.insertCell(), { textContent, className: headers[at].className }));
    }
    const [some, all] = [shown, found].map((list) => list.length.toLocaleString("en"));
    part("output").textContent = found.length ? `Showing ${some} of ${all}` : "No column matches";
    part(".more").hidden = shown.length === found.length;
  }

  function sortBy(header, at) {
    const numeric = header.classList.contains("number");
    // Importance and frequency are read from the largest down.
    const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric && at > 0;
    const amount = (cell) => parseFloat(String(cell).replaceAll(",", ""));
    const compare = numeric ? (a, b) => amount(a) - amount(b) : collator.compare;
    const emptyLast = (a, b) => (a === "") - (b === "");
    rows.sort((a, b) => emptyLast(a[at], b[at]) || (descending ? -1 : 1) * compare(a[at], b[at]) || 0);
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.ariaSort = descending ? "descending" : "ascending";
    show();
  }

  headers.forEach((header, at) => header.addEventListener("click", () => sortBy(header, at)));
  search.addEventListener("input", () => { limit = first; show(); });
  part(".more").addEventListener("click", () => { limit *= 4; show(); });
  addEventListener("beforeprint", () => {
    document.querySelectorAll("details").forEach((details) => { details.open = true; });
    limit = Math.max(limit, printedRows);
    show();
  });
  part(".tools").hidden = false;
  show();
})();
