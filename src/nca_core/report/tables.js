// Elements and tables, by DataTables. A user's text reaches the page only as a text node.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(child => child || child === 0));
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);
const note = (...text) => element("p", { className: "note" }, ...text);
const joined = (parts, between = ", ") => parts.flatMap((part, at) => (at ? [between, part] : [part]));
const distinct = values => [...new Set(values)];
const known = value => value !== null && value !== undefined;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const capital = text => text[0].toUpperCase() + text.slice(1);
const fileName = text => text.replace(/[^\p{L}\p{N}+-]+/gu, "_").replace(/^_|_$/g, "").slice(0, 150);

function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

function records(columns = {}) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, at) => {
    const row = {};
    for (const name of names) row[name] = columns[name][at];
    return row;
  });
}

// The page's data come with three digits, and all three are shown.
function number(value) {
  if (!known(value)) return "";
  const size = Math.abs(value);
  if (size && size < 1e-3) return value.toExponential(2);
  return String(size >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

// PubMed ids become links. Other references stay as they are.
function references(text, more) {
  const links = (text || "").split(";").filter(Boolean).map(id => {
    const href = `https://pubmed.ncbi.nlm.nih.gov/${id}/`;
    return /^\d{4,9}$/.test(id) ? element("a", { href, target: "_blank", rel: "noreferrer" }, id) : id;
  });
  return element("span", {}, ...joined(links, " "), more ? ` and ${more} more` : "");
}

// The rows that have the phrase at the start of a word, but not after "not". Failing that, anywhere.
function found(rows, textsOf, phrase) {
  const escaped = phrase.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const matching = pattern => rows.filter(row => textsOf(row).some(text => pattern.test(text)));
  const atStart = matching(new RegExp(`(?<![\\p{L}\\p{N}])(?<!\\bnot\\s)${escaped}`, "iu"));
  return new Set(atStart.length ? atStart : matching(new RegExp(`(?<!\\bnot\\s)${escaped}`, "iu")));
}

const blanksLast = sign => (a, b) => (a === "") - (b === "") || sign * (a - b) || 0;

// A column is { title, value(row), numeric?, show?(row), className?, descending?, searchable?, below? }.
// `name` is that of the saved file.
function table(place, rows, given, { pageLength = 10, search = "Search", name = "table" } = {}) {
  DataTable.type("blanks-last", { order: { asc: blanksLast(1), desc: blanksLast(-1) } });
  const columns = given.filter(Boolean), below = columns.filter(column => column.below);
  const isLong = rows.length > pageLength;
  const grid = place.appendChild(element("table", { className: "compact hover row-border" }));
  grid.createTHead().insertRow().append(...columns.map(column => element("th", {}, column.title)));
  const searchBox = (placeholder, searched) => {
    const oninput = ({ target }) => {
      const kept = found(rows, row => searched.map(column => String(column.value(row) ?? "")), target.value);
      made.search.fixed(placeholder, (_, row) => kept.has(row)).draw();
    };
    return element("div", { className: "dt-search" }, element("input", { type: "search", placeholder, ariaLabel: placeholder, oninput }));
  };
  const save = button("Save as TSV", () => saveTable(name, made.rows({ search: "applied" }).data().toArray(), columns));
  const made = new DataTable(grid, {
    data: rows,
    columns: columns.map(column => ({
      data: null,
      type: column.numeric ? "blanks-last" : "string-utf8",
      className: `${column.numeric ? "number" : ""} ${column.className ?? ""}`,
      visible: !column.below,
      searchable: false,
      orderSequence: column.descending ? ["desc", "asc"] : ["asc", "desc"],
      render: (_, purpose, row) => cell(column, purpose, row),
    })),
    createdRow(line, row) {
      const parts = below.flatMap(column => [cell(column, "display", row), " "]);
      if (below.length) this.api().row(line).child(element("div", {}, ...parts), "below").show();
    },
    order: [],
    autoWidth: false,
    paging: isLong,
    pageLength,
    lengthMenu: distinct([pageLength, 25, 100, 1000]).sort((a, b) => a - b),
    layout: {
      topStart: search && rows.length > 1 ? searchBox(search, columns.filter(column => column.searchable ?? !column.below)) : null,
      // Long text has a search of its own: the names that it mentions would swamp a search for a row.
      topEnd: below.length ? searchBox(`Find in ${below[0].title}`, below) : null,
      bottomStart: isLong ? ["info", "pageLength", element("div", { className: "save" }, save)] : null,
      bottomEnd: isLong ? { paging: { buttons: 5, firstLast: false } } : null,
    },
    language: {
      info: "_START_ to _END_ of _TOTAL_",
      infoEmpty: "None",
      infoFiltered: "(_MAX_ in all)",
      lengthMenu: "_MENU_ a page",
      emptyTable: "The table has no rows.",
    },
  });
  return made;
}

function cell(column, purpose, row) {
  const value = column.value(row) ?? "";
  if (purpose !== "display") return column.numeric && value !== "" ? Number(value) : String(value);
  const shown = column.show?.(row) ?? (typeof value === "number" ? number(value) : value);
  return shown instanceof Node ? shown : element("span", {}, String(shown));
}

function saveTable(name, rows, columns) {
  // An apostrophe keeps a spreadsheet from running a name as a formula.
  const safe = value => String(value ?? "").replace(/\s+/g, " ").trim().replace(/^(?=[=+\-@"])(?![-+]?[\d.]+(e[-+]?\d+)?$)/, "'");
  const lines = [columns.map(({ title }) => title.textContent ?? title), ...rows.map(row => columns.map(column => column.value(row)))];
  const href = URL.createObjectURL(new Blob(lines.map(line => `${line.map(safe).join("\t")}\n`)));
  element("a", { href, download: `${fileName(name)}.tsv` }).click();
}

// A table of the run. Long text gets a line of its own under each row, and empty columns go.
function publishedTable(place, columns) {
  const rows = (columns[0]?.cells ?? []).map((_, at) => ({ at }));
  if (!rows.length) return place.append(element("p", {}, "The table has no rows."));
  const filled = columns.filter(({ cells }) => cells.some(Boolean));
  const length = ({ cells }) => cells.reduce((sum, text) => sum + text.length, 0) / cells.length;
  const hasLines = filled.length > 4 && filled.some(column => length(column) > 100);
  table(place, rows, filled.map(({ name, numeric, cells }, at) => ({
    title: name.replaceAll("_", " "),
    numeric,
    value: row => cells[row.at],
    show: name === "references" ? row => references(cells[row.at]) : undefined,
    className: cells.some(text => text.length > 40) ? "prose" : "",
    below: hasLines && (length(filled[at]) > 100 || name === "references"),
  })), { name: place.dataset.name });
}

// A table that is written into the page, and so can be read without a script, gets pages and a search.
function enliven(written, pageLength) {
  const place = element("div", { className: written.className });
  const columns = [...written.tHead.rows[0].cells].map((head, at) => ({
    title: element("span", {}, ...head.childNodes),
    value: row => row.cells[at].textContent,
    show: row => element("div", {}, ...row.cells[at].cloneNode(true).childNodes),
  }));
  written.replaceWith(place);
  table(place, [...written.tBodies[0].rows].map(({ cells }) => ({ cells })), columns, { pageLength, ...written.dataset });
}

function empty(place) {
  for (const old of place.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
  for (const old of place.querySelectorAll("table.dataTable")) new DataTable.Api(old).destroy();
  place.replaceChildren();
}
