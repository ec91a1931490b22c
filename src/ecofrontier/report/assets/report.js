for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = (a, b) => {
      if (a.dataset.n === undefined) {
        return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
      }
      // Empty cells go last in either direction.
      return !a.dataset.n - !b.dataset.n || sign * (a.dataset.n - b.dataset.n);
    };
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
  }));
  table.closest("figure").querySelector("input")?.addEventListener("input", (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
}

const briefs = [...document.querySelectorAll(".brief")];
document.querySelector(".chooser select")?.addEventListener("change", (event) => {
  briefs.forEach((brief, place) => { brief.hidden = place !== event.target.selectedIndex; });
});
for (const button of document.querySelectorAll("button[data-print]")) {
  button.addEventListener("click", () => {
    document.body.dataset.print = button.dataset.print;
    print();
  });
}
addEventListener("afterprint", () => delete document.body.dataset.print);

(async () => {
  for (const holder of document.querySelectorAll(".chart")) {
    // Between charts the page answers the reader.
    await new Promise((resume) => setTimeout(resume));
    await vegaEmbed(holder, JSON.parse(holder.textContent), { renderer: "svg", actions: false });
  }
  document.body.dataset.drawn = "true";
})();
