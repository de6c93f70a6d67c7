// Tables, by DataTables. A user's text reaches the page only as a text node.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);

function number(value, digits = 3) {
  if (value === null || value === undefined) return "";
  const isTiny = value !== 0 && Math.abs(value) < 1e-3;
  return isTiny ? value.toExponential(1) : String(Number(value.toPrecision(digits)));
}

// PubMed ids become links. Other references stay as they are.
function references(text, more) {
  const links = (text || "").split(";").filter(Boolean).map(id => {
    const href = `https://pubmed.ncbi.nlm.nih.gov/${id}/`;
    return /^\d{4,9}$/.test(id) ? element("a", { href, target: "_blank", rel: "noreferrer" }, id) : id;
  });
  return element("span", {}, ...links.flatMap(link => [link, " "]), more ? `and ${more} more` : "");
}

const blanksLast = sign => (a, b) => (a === "") - (b === "") || sign * (a - b) || 0;

// A column is { title, value(row), numeric?, show?(row), className?, descending?, below? }.
function table(place, rows, columns, { pageLength = 10, search = "Search" } = {}) {
  DataTable.type("blanks-last", { order: { asc: blanksLast(1), desc: blanksLast(-1) } });
  const isLong = rows.length > pageLength;
  const grid = place.appendChild(element("table", { className: "compact hover row-border" }));
  const heads = columns.map(column => element("th", {}, column.title));
  grid.createTHead().insertRow().append(...heads);
  const below = columns.filter(column => column.below);
  const made = new DataTable(grid, {
    data: rows,
    columns: columns.map(column => ({
      data: null,
      type: column.numeric ? "blanks-last" : "string-utf8",
      className: `${column.numeric ? "number" : ""} ${column.className ?? ""}`,
      visible: !column.below,
      searchable: column.searchable ?? !column.below,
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
    lengthMenu: [...new Set([pageLength, 25, 100, 1000])].sort((a, b) => a - b),
    layout: {
      topStart: search && rows.length > 1 ? "search" : null,
      topEnd: below.length ? searchBelow(below, () => made) : null,
      bottomStart: isLong ? ["info", "pageLength"] : null,
      bottomEnd: isLong ? { paging: { buttons: 5, firstLast: false } } : null,
    },
    language: {
      search: "",
      searchPlaceholder: search,
      info: "_START_ to _END_ of _TOTAL_",
      infoEmpty: "None",
      infoFiltered: "(_MAX_ in all)",
      lengthMenu: "_MENU_ a page",
      emptyTable: "The table has no rows.",
    },
  });
  return made;
}

// Long text has a search of its own: the names that it mentions would swamp a search for a row.
function searchBelow(columns, tableOf) {
  const oninput = ({ target }) => {
    const has = row => columns.some(column => column.value(row).toLowerCase().includes(target.value.toLowerCase()));
    tableOf().search.fixed("below", (_, row) => has(row)).draw();
  };
  const placeholder = `Find in ${columns[0].title}`;
  return element("div", { className: "dt-search" }, element("input", { type: "search", placeholder, oninput }));
}

function cell(column, purpose, row) {
  const value = column.value(row) ?? "";
  if (purpose === "display") {
    const shown = column.show?.(row) ?? (typeof value === "number" ? number(value, 6) : value);
    return shown instanceof Node ? shown : element("span", {}, String(shown));
  }
  if (purpose === "filter") return String(value).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return column.numeric && value !== "" ? Number(value) : String(value);
}

// A table of the run. Long text gets a line of its own under each row, and empty columns go.
function publishedTable(place, columns) {
  const rows = (columns[0]?.cells ?? []).map((_, at) => ({ at }));
  if (!rows.length) return place.append(element("p", {}, "The table has no rows."));
  const filled = columns.filter(({ cells }) => cells.some(Boolean));
  const length = ({ cells }) => cells.reduce((sum, text) => sum + text.length, 0) / cells.length;
  const hasLines = filled.length > 4 && filled.some(column => length(column) > 100);
  const described = filled.map(({ name, numeric, cells }, at) => ({
    title: name.replaceAll("_", " "),
    numeric,
    value: row => cells[row.at],
    show: name === "references" ? row => references(cells[row.at]) : undefined,
    className: cells.some(text => text.length > 40) ? "prose" : "",
    below: hasLines && (length(filled[at]) > 100 || name === "references"),
  }));
  described.sort((a, b) => (b.title === "verdict") - (a.title === "verdict"));
  table(place, rows, described, { pageLength: place.closest("#claims") ? 25 : 10 });
}
