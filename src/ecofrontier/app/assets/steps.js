// Choosing steps. Each chosen one is a section of the study, with the form of its schema.

import { form } from "./fields.js";
import { fold, h, sections, setup, state, stepOf, t, view } from "./page.js";

// Sections keep the order of the cards, since preparations run in the order written.
function add(step) {
  let name = step;
  for (let number = 2; name in state.study; number++) name = `${step}_${number}`;
  const order = Object.keys(setup.forms), entries = Object.entries(state.study);
  const before = entries.findLastIndex(([each]) => each !== "report" && order.indexOf(stepOf(each)) <= order.indexOf(step));
  entries.splice(before + 1, 0, [name, name === step ? {} : { step }]);
  state.study = Object.fromEntries(entries);
  view.draw();
}

function remove(names) {
  for (const name of names) delete state.study[name];
  view.draw();
}

function settings(name, repeated) {
  const keys = state.study[name], { fields, follows } = setup.forms[stepOf(name)];
  const led = "efficiency" in state.study && !("model" in keys);
  const all = fields.map((field) => ({ ...field, follows: led && follows.includes(field.key) }));
  return h("div.settings", {},
    repeated && h("p", {}, h("b", {}, name), " ", h("button", { onclick: () => remove([name]) }, t("Take this out"))),
    form(all.filter((field) => field.main), keys, name),
    fold(name, t("More settings"), form(all.filter((field) => !field.main), keys, name),
      h("button", { onclick: () => add(stepOf(name)) }, t("Add this again, with other settings"))));
}

function card([step, { title, about }]) {
  const chosen = sections().filter((name) => stepOf(name) === step);
  const onchange = () => (chosen.length ? remove(chosen) : add(step));
  return h(chosen.length ? "div.card.chosen" : "div.card", { id: `step-${step}` },
    h("label", {}, h("input", { type: "checkbox", checked: chosen.length > 0, onchange }),
      h("span", {}, h("b", {}, t(title)), h("span.quiet", {}, t(about)))),
    chosen.map((name) => settings(name, chosen.length > 1)));
}

export function stepCards(prepares) {
  const steps = Object.entries(setup.forms).filter(([, each]) => each.prepares === prepares);
  return [...new Set(steps.map(([, { heading }]) => heading))].map((heading) => [
    !prepares && h("h2", {}, t(heading)),
    steps.filter(([, each]) => each.heading === heading).map(card),
  ]);
}

export function analysesScreen() {
  const fields = setup.forms.report.fields.filter(({ key }) => !["names", "units"].includes(key))
    .map((field) => (field.key === "language" ? { ...field, default: state.language } : field));
  return [
    h("h1", {}, t("Choose the analyses")),
    h("p.lead", {}, t("Tick what you want to know. Settings that you leave alone take the usual values.")),
    stepCards(false),
    h("h2", {}, t("About the report")),
    form(fields, state.study.report, "report"),
  ];
}
