// Running the study, and the screen of its progress and results.

import { act, allRoles, ask, h, Refusal, said, sections, setup, state, stepOf, t, titleOf, view } from "./page.js";

const current = () => ({ ...state.study, report: { language: state.language, ...state.study.report } });
const analyses = () => sections().filter((name) => !setup.forms[stepOf(name)].prepares);

// The study's own check would say this too, but in the terms of its file.
function unanswered() {
  const missing = sections().flatMap((name) => setup.forms[stepOf(name)].fields
    .filter(({ key, required }) => required && !(key in state.study[name]))
    .map(({ label }) => t("{step} needs a value for: {label}", { step: titleOf(name), label: t(label) })));
  for (const name of sections()) {
    for (const key of setup.forms[stepOf(name)].needs) {
      const role = allRoles().find(([each]) => each === key)?.[1], parts = { step: titleOf(name), role };
      if ([state.study[name][key] ?? state.study.data[role ? key : "regions"] ?? []].flat().length) continue;
      missing.push(role ? t("{step} needs a column with the role “{role}”.", parts) : t("{step} needs a map. Add one under “Your data”.", parts));
    }
  }
  if (!analyses().length) missing.push(t("Tick at least one analysis."));
  return missing.map((text) => ({ text }));
}

export async function run() {
  if (unanswered().length) throw new Refusal(...unanswered());
  await ask("check", current());
  if (state.run?.status === "done") state.earlier = { run: state.run, ran: state.ran };
  ({ run: state.run } = await ask("run", current()));
  state.ran = { stages: analyses().length + 2, study: JSON.stringify(state.study) };
  state.screen = "results";
  scrollTo(0, 0);
  watch();
}

export async function watch() {
  const { ticket } = state.run;
  while (state.run?.ticket === ticket && state.run.status === "running") {
    await new Promise((resolve) => setTimeout(resolve, 300));
    const answer = await ask("progress").catch(({ problems }) => ({ run: { ticket, status: "refused", problems } }));
    if (state.run.ticket !== ticket || state.run.status !== "running") return;
    state.run = answer.run;
    if (state.run.status === "running") document.querySelector("#progress")?.replaceWith(progress());
    else if (state.screen === "results") view.draw();
  }
}

function stage(title) {
  const name = title.replace(/^Running /, "");
  return sections().includes(name) ? titleOf(name) : t(title);
}

function progress() {
  const { stages, share, seconds, notes } = state.run;
  const value = Math.max(0, stages.length - 1 + (share ?? 0)) / state.ran.stages;
  return h("div", { id: "progress" },
    h("progress", { value }),
    h("p.quiet", {}, t("{seconds} seconds so far. The first run on a computer takes longer.", { seconds: Math.round(seconds) })),
    h("ol.stages", {}, stages.map((title) => h("li", {}, stage(title)))),
    notes.map((note) => h("p.note", {}, said(note))));
}

function finished() {
  const { ticket, files } = state.run, address = (name) => `/results/${ticket}/${name}`;
  const offered = [
    ["study.zip", t("Download everything (.zip)")],
    ["results.xlsx", t("Tables (Excel)")],
    ["report.docx", t("Report (Word)")],
    ["report.html", t("Report (web page)")],
    ["study.toml", t("Study file, to repeat it")],
  ].filter(([name]) => files.includes(name));
  return [
    h("h1", {}, t("Your results are ready")),
    h("p.lead", {}, t("Download what you want to keep: the app deletes its copies when it stops.")),
    state.ran.study !== JSON.stringify(state.study) &&
      h("p.note", {}, t("You have changed the study since these results. Run it again to update them.")),
    h("p.buttons", {},
      offered.map(([name, label], index) => h(index ? "a.button" : "a.button.primary", { href: `${address(name)}?download`, download: name }, label)),
      h("a", { href: address("report.html"), target: "_blank", rel: "noopener" }, t("Open the report in its own tab"))),
    h("iframe", { sandbox: "allow-scripts allow-modals allow-downloads", src: address("report.html"), title: t("Report (web page)") }),
  ];
}

export function resultsScreen() {
  const { status, trace } = state.run;
  if (status === "done") return finished();
  const cancel = () => act(async () => ({ run: state.run } = await ask("cancel")));
  if (status === "running") {
    return [h("h1", {}, t("Running your study")), h("p", {}, h("button", { onclick: cancel }, t("Cancel the run"))), progress()];
  }
  return [
    h("h1", {}, status === "cancelled" ? t("The run was cancelled") : t("The run could not finish")),
    h("p.lead", {}, t("Your files and settings are as you left them.")),
    status === "failed" && h("p", {}, t("The computer may be short of memory, or ecofrontier has a fault. Try fewer analyses at once.")),
    trace && h("pre", {}, trace),
    h("p.buttons", {}, h("button.primary", { onclick: () => act(run) }, t("Run it again")),
      state.earlier && h("button", { onclick: () => (Object.assign(state, state.earlier), view.draw()) }, t("Show the earlier results"))),
  ];
}
