// What every screen shares: the state, the wording, elements and calls to the server.

const secret = document.querySelector("meta[name=secret]").content;
const kept = JSON.parse(sessionStorage.getItem("state"));

// `study` has the study file's shape. The state outlives a reload, but not the server.
export const state = kept?.secret === secret ? kept : {
  secret,
  tab: crypto.randomUUID(),
  language: navigator.language.startsWith("zh") ? "zh" : "en",
  screen: "files",
  study: { data: {}, report: {} },
  uploads: [],
  sheets: [],
  problems: [],
  opened: {},
};
addEventListener("pagehide", () => sessionStorage.setItem("state", JSON.stringify(state)));

export const setup = {};
export const view = { draw() {}, busy: 0 };

export function t(english, parts = {}) {
  const known = state.language === "zh" && Object.hasOwn(setup.chinese ?? {}, english);
  return (known ? setup.chinese[english] : english).replace(/\{(\w+)\}/g, (all, name) => parts[name] ?? all);
}

// The server words its messages in both languages.
export const said = (message) => message[state.language] ?? message;

// Children that are strings become text nodes, so a user's text is never markup.
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (key === "list" || key === "role" || key === "sandbox") element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

export function fold(id, title, ...children) {
  const summary = h("summary", { onclick: () => (state.opened[id] = !summary.parentNode.open) }, title);
  return h("details", { open: Boolean(state.opened[id]) }, summary, children);
}

export class Refusal extends Error {
  constructor(...problems) {
    super();
    this.problems = problems;
  }
}

export async function ask(action, body = {}) {
  const headers = { "X-Secret": secret, "X-Tab": state.tab };
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`/api/${action}`, { method: "POST", headers, body: content }).catch(() => null);
  if (!response || response.status === 403) {
    throw new Refusal({ text: t("The app is no longer running. Start it again, and reload this page.") });
  }
  if (!response.ok) {
    throw new Refusal({ text: t("ecofrontier met a fault of its own. The window that started it shows the details.") });
  }
  const answer = await response.json();
  state.uploads = answer.uploads ?? state.uploads;
  if (answer.problems) throw new Refusal(...answer.problems);
  return answer;
}

export function upload(file) {
  if (file.size > setup.limit) {
    throw new Refusal({ text: t("{file} is over the limit of {limit} MB.", { file: file.name, limit: setup.limit / 1e6 }) });
  }
  return ask(`upload?name=${encodeURIComponent(file.name)}`, file);
}

// Do something that calls the server, then show its outcome or its problems.
export async function act(work) {
  document.body.ariaBusy = String(++view.busy > 0);
  state.problems = [];
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    state.problems = error.problems;
  } finally {
    document.body.ariaBusy = String(--view.busy > 0);
    view.draw();
    document.querySelector(".problems")?.scrollIntoView({ block: "nearest" });
  }
}

export function picker(label, take, multiple = true) {
  const onchange = (event) => event.target.files.length && act(() => take([...event.target.files]));
  return h("label.button", {}, label, h("input.unseen", { type: "file", multiple, onchange }));
}

export const allRoles = () => [
  ["unit", t("Place name"), t("The city, county or firm that is compared.")],
  ["period", t("Year or period"), t("Leave it out if the table has only one.")],
  ["inputs", t("Input (used up)"), t("Less is better: capital, labour, energy.")],
  ["outputs", t("Output (wanted)"), t("More is better: GDP, green space.")],
  ["bads", t("Bad output (unwanted)"), t("Less is better: SO₂, CO₂, waste water.")],
  ["group", t("Group to compare"), t("Optional: east and west, or types of city.")],
];

export const stepOf = (name) => state.study[name].step ?? name;
export const sections = () => Object.keys(state.study).filter((name) => setup.forms[stepOf(name)]?.title);

export function titleOf(name) {
  const title = t(setup.forms[stepOf(name)].title);
  return name === stepOf(name) ? title : `${title} (${name})`;
}
