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
addEventListener("beforeprint", () => {
  document.querySelector("#findings details")?.setAttribute("open", "");
});

// The contents stand open beside a wide page, and fold away above a narrow one.
const contents = document.querySelector("nav details");
const wide = matchMedia("(min-width: 1100px)");
const fold = () => { contents.open = wide.matches; };
fold();
wide.addEventListener("change", fold);
const reading = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const link = [...contents.children].find((a) => a.getAttribute("href") === `#${target.id}`);
    link.ariaCurrent = isIntersecting ? "location" : null;
  }
}, { rootMargin: "-20% 0px -79% 0px" });
document.querySelectorAll("main > section").forEach((section) => reading.observe(section));
contents.querySelectorAll("a").forEach((link) => link.addEventListener("click", fold));

(async () => {
  const shapes = JSON.parse(document.getElementById("shapes").textContent);
  const outlined = (_, part) =>
    part?.type === "Feature" ? { ...part, geometry: shapes[part.geometry] } : part;
  const distance = (holder) => Math.abs(holder.getBoundingClientRect().top);
  const waiting = new Set(document.querySelectorAll(".chart"));
  while (waiting.size) {
    // Between charts the page answers the reader, and the next is the one nearest to them.
    await new Promise((resume) => setTimeout(resume));
    const holder = [...waiting].reduce((a, b) => (distance(b) < distance(a) ? b : a));
    waiting.delete(holder);
    const specification = JSON.parse(holder.textContent, outlined);
    await vegaEmbed(holder, specification, { renderer: "svg", actions: false });
  }
  document.body.dataset.drawn = "true";
})();
