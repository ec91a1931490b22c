// The first two screens: the files, and what each column is.

import { form, labelled, select } from "./fields.js";
import { act, allRoles, ask, fold, h, picker, said, sections, setup, state, stepOf, t, upload, view } from "./page.js";
import { run } from "./results.js";
import { stepCards } from "./steps.js";

const SINGLE = ["unit", "period", "group"], SEVERAL = ["inputs", "outputs", "bads"];
const endsIn = (name, endings) => endings.some((ending) => name.toLowerCase().endsWith(ending));

// A step that is still being filled in has no say in the preview.
function whole() {
  const filled = (name) => setup.forms[stepOf(name)].fields.every((f) => !f.required || f.key in state.study[name]);
  return Object.fromEntries(Object.entries(state.study).filter(([name]) => !sections().includes(name) || filled(name)));
}

export async function refresh() {
  const { data } = state.study;
  if (!data.file) return;
  ({ table: state.table } = await ask("preview", whole()));
  const [likeliest] = state.table.mapColumns;
  if (likeliest && typeof data.regions === "string") data.regions = { file: data.regions, unit: likeliest[0] };
}

async function read() {
  const { data } = state.study;
  state.table = null;
  for (const key of [...SINGLE, ...SEVERAL, "value", "indicator"]) delete data[key];
  Object.assign(data, (await ask("propose", { data })).keys);
  await refresh();
}

// Roles are proposed anew only if the table, as now read, has lost its column of places.
async function reread() {
  const { data } = state.study, { columns } = await ask("propose", { data });
  await (columns.includes(data.unit) ? refresh() : read());
}

function adopt(study) {
  state.study = { data: {}, report: {}, ...study };
  state.table = null;
  state.sheets = [];
}

// A corrected table has the columns of the one before, and keeps all that was chosen for it.
async function standsIn(file) {
  const { data } = state.study, names = (table) => JSON.stringify(table.columns.map(({ name }) => name));
  if (!state.table || data.simulated) return false;
  const { table } = await ask("preview", { ...whole(), data: { ...data, file } }).catch(() => ({}));
  if (!table || names(table) !== names(state.table)) return false;
  data.file = file;
  return true;
}

async function takeMap(files) {
  const names = [];
  for (const file of files) names.push((await upload(file)).name);
  state.study.data.regions = names.find((name) => endsIn(name, setup.mapEndings)) ?? names[0];
  await refresh();
}

export async function take(files) {
  let table, map, study;
  for (const file of files) {
    const answer = await upload(file);
    if (answer.study) study = answer.study;
    else if (endsIn(answer.name, setup.mapEndings)) map = answer.name;
    else if (!endsIn(answer.name, [...setup.mapParts, ".tif", ".tiff", ".nc", ".sbn", ".sbx", ".xml", ".qmd"])) table ??= answer.name;
  }
  if (study) adopt(study);
  const named = (name) => JSON.stringify(state.study).includes(JSON.stringify(name));
  const fresh = table && !study && !named(table) && !(await standsIn(table));
  if (fresh) {
    const { regions, simulated } = state.study.data;
    adopt({ data: { file: table, ...(regions && !simulated && { regions }) }, efficiency: {} });
  }
  if (map && !study && !named(map)) state.study.data.regions = map;
  const { file } = state.study.data;
  if (file) ({ sheets: state.sheets } = await ask("sheets", { file }));
  await (fresh ? read() : table && state.table ? reread() : refresh());
}

async function demo(rural) {
  const { study, chinese } = await ask("demo", { rural });
  adopt(study);
  if (state.language === "zh") state.study.report.names = chinese;
  state.study.report.title &&= t(state.study.report.title);
  await refresh();
  await run();
}

export function grid(names, rows, marked) {
  const cell = (text, index) => h(index === marked ? "td.wrong" : text === "" ? "td.gap" : "td", {}, text);
  return h("div.grid", { tabIndex: 0 }, h("table", {},
    h("thead", {}, h("tr", {}, names.map((name) => h("th", {}, name)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map(cell))))));
}

function preview() {
  const { count, columns, rows, notes } = state.table;
  return [
    h("p.quiet", {}, t("Rows: {count}. Columns: {columns}.", { count: count.toLocaleString(), columns: columns.length }),
      count > rows.length && [" ", t("The first {shown} rows are shown.", { shown: rows.length })]),
    grid(columns.map(({ name }) => name), rows),
    notes.map((note) => h("p.note", {}, said(note))),
  ];
}

function mapRow() {
  const { data } = state.study, found = state.table?.mapColumns ?? [];
  if (!data.regions) return picker(t("Add a map (optional)…"), takeMap);
  const options = found.map(([name, count]) => [name, t("{name}: matches {count} of your places", { name, count })]);
  const choose = (unit) => ((data.regions.unit = unit), view.draw());
  return h("div", {},
    h("p", {}, h("span.chip", {}, data.regions.file ?? data.regions,
      h("button.remove", { ariaLabel: t("Take this out"), onclick: () => (delete data.regions, view.draw()) }, "×"))),
    found.length > 0 && data.regions.file &&
      h("div.form", {}, labelled(t("The map's column of place names"), select(options, data.regions.unit, choose, t("Not set")))));
}

export function filesScreen() {
  const { data } = state.study;
  const own = [...SINGLE, ...SEVERAL, "file", "regions", "sheet"];
  const fields = setup.forms.data.fields.filter(({ key }) => !own.includes(key));
  const sheet = (name) => act(() => (name ? (data.sheet = name) : delete data.sheet, read()));
  return [
    h("h1", {}, t("How green and efficient are your cities and regions?")),
    h("p.lead", {}, t("Start with a table that has a row for each place and year. It never leaves this computer.")),
    h("div.drop", {},
      h("p", {}, h("b", {}, data.file ?? t("Drop a spreadsheet here"))),
      picker(data.file ? t("Choose another file…") : t("Choose a file…"), take),
      h("p.quiet", {}, t("Excel, CSV or Stata, up to {limit} MB a file. To reopen a study, add its study.toml with its data.", { limit: setup.limit / 1e6 }))),
    data.file && [
      state.sheets.length > 1 && h("div.form", {}, labelled(t("The sheet that holds the data"),
        select(state.sheets.map((name) => [name, name]), data.sheet, sheet, t("Not set")))),
      state.table && [h("h2", {}, t("Your table, as it was read")), preview()],
      fold("reading", t("Read it another way, or join more files"),
        form(fields, data, "data"),
        h("button", { onclick: () => act(reread) }, t("Read the table again"))),
      h("h2", {}, t("A map of your places")),
      h("p.quiet", {}, t("Needed only for maps and spatial analyses: GeoJSON, GeoPackage, or a Shapefile with all its parts.")),
      mapRow(),
    ],
    (!data.file || data.simulated) && [
      h("h2", {}, t("No data at hand?")),
      h("p.quiet", {}, t("These examples use simulated data, and run with one click.")),
      h("p.buttons", {},
        h("button", { onclick: () => act(() => demo(false)) }, t("Run the demo: a province's cities")),
        h("button", { onclick: () => act(() => demo(true)) }, t("Run the demo: rural plans"))),
    ],
  ];
}

function assign(name, role) {
  const { data } = state.study;
  for (const key of SINGLE) if (data[key] === name) delete data[key];
  for (const key of SEVERAL) data[key] = [data[key] ?? []].flat().filter((each) => each !== name);
  if (SINGLE.includes(role)) data[role] = name;
  else if (role) data[role].push(name);
  view.draw();
}

export function columnsScreen() {
  const { data, report } = state.study;
  const roles = allRoles();
  function shownAs(key, name, placeholder) {
    function onchange(event) {
      report[key] = { ...report[key], [name]: event.target.value.trim() };
      if (!report[key][name]) delete report[key][name];
    }
    const value = Object.hasOwn(report[key] ?? {}, name) ? report[key][name] : "";
    return h("input", { value, placeholder, ariaLabel: `${placeholder}: ${name}`, onchange });
  }
  function row({ name, range, empty, texts, distinct, example }) {
    const role = roles.find(([key]) => [data[key]].flat().includes(name))?.[0];
    const chooser = select(roles, role, (key) => assign(name, key), t("No role"));
    chooser.ariaLabel = name;
    const about = range ? t("From {low} to {high}", { low: range[0], high: range[1] })
      : t("{distinct} different, such as {example}", { distinct, example });
    return h(role ? "div.column.used" : "div.column", {},
      h("div", {}, h("b", {}, name), h("div.quiet", {}, about, " ",
        empty > 0 && h("mark", {}, t("{empty} empty", { empty })), " ",
        texts > 0 && h("mark", {}, t("{count} not a number", { count: texts })))),
      chooser, shownAs("names", name, t("Name in the report")), shownAs("units", name, t("Measured in")));
  }
  return [
    h("h1", {}, t("Say what each column is")),
    h("p.lead", {}, t("Efficiency needs at least one input and one output. Columns with no role can still serve in other analyses.")),
    h("dl.roles", {}, roles.map(([, label, about]) => h("div", {}, h("dt", {}, label), h("dd", {}, about)))),
    h("div.columns", {}, state.table.columns.map(row)),
    fold("preparing", t("Prepare the table: fill gaps, deflate, compute columns"),
      stepCards(true), h("button", { onclick: () => act(refresh) }, t("Update the table")), preview()),
  ];
}
