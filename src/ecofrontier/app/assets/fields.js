// One control for each kind of field that forms.py describes. An unset value is `undefined`.

import { fold, h, picker, sections, setup, state, stepOf, t, titleOf, upload, view } from "./page.js";

const asList = (value) => (value === undefined ? [] : [value].flat());
const orUnset = (items) => (items.length ? items : undefined);
const parsed = (text) => (text !== "" && Number.isFinite(Number(text)) ? Number(text) : text);
const worded = (choices) => choices.map(([value, label]) => [value, t(label)]);

// The table's columns, then those that the other chosen analyses will make.
export function columns(section) {
  const own = (state.table?.columns ?? []).map(({ name }) => [name, name]);
  if (!sections().includes(section) || setup.forms[stepOf(section)].prepares) return own;
  return own.concat(sections().filter((name) => name !== section).flatMap((name) => {
    const { offers, offersKeysOf } = setup.forms[stepOf(name)];
    const made = [...offers, ...Object.keys(state.study[name][offersKeysOf] ?? {})];
    return made.map((column) => [`${name}.${column}`, `${titleOf(name)}: ${column}`]);
  }));
}

export function select(options, value, set, blank) {
  const all = blank === undefined ? [...options] : [[undefined, blank], ...options];
  if (!all.some(([each]) => each === value)) all.push([value, value?.file ?? JSON.stringify(value)]);
  return h("select", {
    selectedIndex: all.findIndex(([each]) => each === value),
    onchange: (event) => set(all[event.target.selectedIndex][0]),
  }, all.map(([, label]) => h("option", {}, label)));
}

function several(options, value, set) {
  const chosen = asList(value);
  const label = (name) => options.find(([each]) => each === name)?.[1] ?? name;
  const chips = chosen.map((name) => h("span.chip", {}, label(name),
    remover(() => set(orUnset(chosen.filter((each) => each !== name))))));
  const rest = options.filter(([name]) => !chosen.includes(name));
  return h("div.chips", {}, chips, rest.length > 0 && select(rest, undefined, (name) => set([...chosen, name]), t("Add one…")));
}

const remover = (onclick) => h("button.remove", { onclick, ariaLabel: t("Take this out"), title: t("Take this out") }, "×");

function typed(value, set, placeholder, suggests) {
  const onchange = (event) => set(event.target.value.trim() || undefined, "typed");
  return h("input", { value: value ?? "", placeholder: placeholder ?? "", onchange, list: suggests ? "columns-list" : undefined });
}

function unset(field) {
  if (field.follows) return t("As in the efficiency scores");
  const choices = field.kind === "flag" ? [[true, "yes"], [false, "no"]] : field.choices ?? [];
  const known = choices.find(([value]) => value === field.default);
  if (known) return t("Default: {value}", { value: t(known[1]) });
  if (["orientation", "disposability"].includes(field.key)) return t("As suits the model");
  return field.required || !field.key ? t("Choose one…") : t("Not set");
}

// Rows are kept here until they are whole, since the study has no place for half an entry.
const drafts = new Map();
function rows(place, value, toRows, draw, whole, set, fromRows) {
  const draft = drafts.get(place);
  const items = draft?.saved === JSON.stringify(value ?? null) ? draft.items : toRows(value);
  const change = (how) => {
    const done = items.filter(whole), next = done.length ? fromRows(done) : undefined;
    drafts.set(place, { items, saved: JSON.stringify(next ?? null) });
    set(next, how);
  };
  return h("div.entries", {},
    items.map((item, index) => h("div.entry", {}, draw(item, change, `${place}/${index}`),
      remover(() => (items.splice(index, 1), change())))),
    h("button", { onclick: () => (items.push([]), change()) }, t("Add an entry")));
}

const CONTROLS = {
  choice: (field, value, set) => select(worded(field.choices), value, set, unset(field)),
  choices: (field, value, set) => several(worded(field.choices), value ?? field.default ?? undefined, (chosen) => set(chosen ?? [])),
  flag: (field, value, set) => select([[true, t("yes")], [false, t("no")]], value, set, unset(field)),
  text: (field, value, set) => typed(value, set, field.default, true),
  number: (field, value, set) => typed(value, (text, how) => set(text && parsed(text), how), field.default),
  numbers: (field, value, set) => typed(asList(value).join(", "),
    (text, how) => set(text?.split(/[\s,，、;]+/).filter(Boolean).map(parsed), how), field.default?.join?.(", ")),
  column: (field, value, set, place) => select(columns(place.split("/")[0]), value, set, unset(field)),
  columns: (field, value, set, place) => several(columns(place.split("/")[0]), value, set),
  section(field, value, set, place) {
    const givers = sections().filter((name) => setup.forms[stepOf(name)].passesOn && `${name}/data` !== place);
    return select(givers.map((name) => [name, titleOf(name)]), value, set, t("Your own table"));
  },
  file(field, value, set) {
    const options = [...field.choices, ...state.uploads.map((name) => [name, name])];
    async function take(files) {
      const names = [];
      for (const file of files) names.push((await upload(file)).name);
      set(field.many ? [...new Set([...asList(value), ...names])] : names[0]);
    }
    const chooser = field.many ? several(options, value, set) : select(options, value, set, unset(field));
    return h("div.entry", {}, chooser, picker(t("Add a file…"), take, field.many));
  },
  map: (field, value, set, place) => rows(place, value, (given) => Object.entries(given ?? {}),
    (pair, change, inner) => [
      typed(pair[0], (key, how) => ((pair[0] = key), change(how)), t("Name or year"), true),
      "=",
      control(field.item, pair[1], (item, how) => ((pair[1] = item), change(how)), inner),
    ], ([key, item]) => key !== undefined && item !== undefined, set, Object.fromEntries),
  list: (field, value, set, place) => rows(place, value, (given) => (given ?? []).map((item) => [item]),
    (box, change, inner) => control(field.item, box[0], (item, how) => ((box[0] = item), change(how)), inner),
    ([item]) => item !== undefined, set, (boxes) => boxes.map(([item]) => item)),
  row(field, value, set, place) {
    const parts = value ?? field.items.map(() => "");
    return h("div.entry", {}, field.items.map((item, index) =>
      control(item, parts[index], (part, how) => ((parts[index] = part ?? ""), set(parts, how)), place)));
  },
  group(field, value, set, place) {
    const keys = value ?? {};
    const part = (main) => form(field.fields.filter((each) => each.main === main), keys, place, (how) => set(keys, how));
    return h("div.group", {}, part(true), fold(place, t("More settings"), part(false)));
  },
};

const control = (field, value, set, place) => CONTROLS[field.kind](field, value, set, place);

export function labelled(label, element, note) {
  for (const each of [element, ...element.querySelectorAll("select, input:not([type=file])")]) {
    if (each.matches("select, input")) each.ariaLabel ||= label;
  }
  return h("div.field", {}, h("span", {}, label, note && h("em", {}, note)), element);
}

// Typing changes nothing else on the screen, and drawing again would swallow the next click.
const redraw = (how) => how === "typed" || view.draw();

export function form(fields, keys, place, changed = redraw) {
  return h("div.form", {}, fields.map((field) => {
    function set(value, how) {
      if (value === undefined) delete keys[field.key];
      else keys[field.key] = value;
      changed(how);
    }
    const element = control(field, keys[field.key], set, `${place}/${field.key}`);
    const row = labelled(t(field.label), element, field.required && !(field.key in keys) && t("must be given"));
    row.classList.toggle("wide", ["map", "list"].includes(field.kind) && element.childElementCount > 1);
    row.title = field.key;
    return row;
  }));
}
