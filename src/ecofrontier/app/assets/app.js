// The frame around the screens: navigation, language and problems.

import { columns } from "./fields.js";
import { act, ask, h, picker, said, sections, setup, state, t, titleOf, view } from "./page.js";
import { resultsScreen, run, watch } from "./results.js";
import { analysesScreen } from "./steps.js";
import { columnsScreen, filesScreen, grid, refresh, take } from "./table.js";

const screens = () => ({
  files: { label: t("Your data"), draw: filesScreen, ready: true },
  columns: { label: t("Roles of columns"), draw: columnsScreen, ready: state.table },
  analyses: { label: t("Analyses to run"), draw: analysesScreen, ready: state.table || (state.study.data.regions && !state.study.data.file) },
  results: { label: t("Your results"), draw: resultsScreen, ready: state.run },
});

function go(screen) {
  const prepared = state.screen === "columns" && state.opened.preparing;
  Object.assign(state, { screen, problems: [] });
  view.draw();
  scrollTo(0, 0);
  if (prepared) act(refresh);
}

const evident = (kind) => kind === "empty" || kind === "text";

// The message would send the user to the study file, so its likely matches are offered instead.
function spellings(matches) {
  const boxes = matches.map(() => h("input", { type: "checkbox", checked: true }));
  function accept() {
    const meant = matches.map(([name, match], index) => [name, boxes[index].checked ? match : name]);
    state.study.data.names = { ...state.study.data.names, ...Object.fromEntries(meant) };
    act(refresh);
  }
  return h("li", {}, h("b", {}, t("These names nearly match. Untick any two that are different places.")),
    matches.map(([name, match], index) => h("div", {}, h("label", {}, boxes[index], ` ${name} = ${match}`))),
    h("p", {}, h("button", { onclick: accept }, t("Use these spellings"))));
}

function problem({ text, kind, count, columns: names, rows }) {
  const matches = text.en?.includes("[data.names]") ? [...text.en.matchAll(/^ {4}(".*") = (".*")$/gm)] : [];
  if (matches.length) return spellings(matches.map(([, ...pair]) => pair.map((name) => JSON.parse(name))));
  const [lead] = said(text).match(/^(\[[^\]]+\] )*/);
  const named = [...lead.matchAll(/\[([^\]]+)\]/g)].map(([, name]) => name).filter((name) => sections().includes(name));
  const message = said(text).slice(lead.length);
  if (!rows) return h("li", {}, named.length > 0 && h("b", {}, named.map(titleOf).join(" · "), h("br")), message);
  const parts = { column: names.at(-1), count };
  const heading = {
    empty: t("Empty cells in {column}: {count}", parts),
    text: t("Cells in {column} that are not numbers: {count}", parts),
    negative: t("Negative cells in {column}: {count}", parts),
    zero: t("Cells in {column} that are zero: {count}", parts),
    other: t("Cells in {column} that cannot be used: {count}", parts),
  }[kind];
  return h("li", {}, h("b", {}, heading), grid(names, rows, names.length - 1), !evident(kind) && h("p.quiet", {}, message));
}

function problems() {
  const found = state.problems.length ? state.problems : (state.screen === "results" && state.run.problems) || [];
  if (!found.length) return null;
  const english = state.language === "zh" && found.some(({ text, kind }) => text.en && text.en === text.zh && !evident(kind));
  const prepare = () => {
    state.opened.preparing = true;
    go("columns");
    document.querySelector("details").scrollIntoView();
  };
  return h("section.problems", { role: "alert" },
    h("h2", {}, t("Please mend this first")),
    english && h("p.quiet", {}, t("The details below are in English.")),
    h("ul", {}, found.map(problem)),
    found.some(({ rows }) => rows) && [
      h("p", {}, t("Correct these cells in your file and add it again: your choices are kept.")),
      h("p.buttons", {}, picker(t("Add the corrected file…"), take),
        found.some(({ kind }) => kind !== "text") && h("button", { onclick: prepare }, t("Fill gaps or leave out rows instead"))),
    ]);
}

function onward() {
  const all = screens(), names = Object.keys(all), at = names.indexOf(state.screen), next = names[at + 1];
  if (!all.analyses.ready || !next) return null;
  return h("footer", {},
    at > 0 && all[names[at - 1]].ready && h("button", { onclick: () => go(names[at - 1]) }, t("Go back")),
    next === "results"
      ? h("button.primary", { onclick: () => act(run) }, t("Check and run"))
      : h("button.primary", { onclick: () => go(all[next].ready ? next : "analyses") }, t("Next: {screen}", { screen: all[next].label })));
}

async function quit() {
  if (!confirm(t("Stop the app? Results that you have not downloaded will be deleted."))) return;
  await ask("quit").catch(() => {});
  view.draw = () => {};
  document.body.replaceChildren(h("main", {}, h("h1", {}, t("The app has stopped. You can close this tab."))));
}

view.draw = () => {
  const all = screens(), controls = () => [...document.querySelectorAll("button, input, select, summary")];
  const focused = controls().indexOf(document.activeElement), top = scrollY, same = view.drawn === state.screen;
  if (!all[state.screen].ready) state.screen = "files";
  const other = state.language === "zh" ? "en" : "zh";
  document.documentElement.lang = state.language === "zh" ? "zh-CN" : "en";
  const content = all[state.screen].draw();
  document.body.replaceChildren(
    h("header", {}, h("b", {}, "ecofrontier"),
      h("nav", {}, Object.entries(all).map(([name, { label, ready }], index) => h("button",
        { disabled: !ready, ariaCurrent: name === state.screen ? "step" : undefined, onclick: () => go(name) },
        h("i", {}, index + 1), label))),
      h("span", {},
        h("button", { onclick: () => ((state.language = other), view.draw()) }, other === "zh" ? "中文" : "English"),
        h("button", { onclick: quit }, t("Quit the app")))),
    h("main", { id: state.screen }, content.slice(0, 2), problems(), content.slice(2), onward()),
    h("datalist", { id: "columns-list" }, columns().map(([value]) => h("option", { value }))),
    h("div.working", { role: "status" }, t("Working on it…")));
  if (same) controls()[focused]?.focus({ preventScroll: true });
  scrollTo(0, same ? top : 0);
  view.drawn = state.screen;
};

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  if (files.length) act(() => take(files));
});

Object.assign(setup, await ask("setup"));
view.draw();
if (state.run) watch();
