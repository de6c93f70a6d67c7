// The page: it unpacks its libraries and data, fills each part, and gets ready for paper.

const PRINTED_WHOLE = 200, PRINTED_ROWS = 25;

async function unpacked(holder) {
  const text = atob(holder.querySelector(":scope > script").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const dataIn = async holder => (await unpacked(holder)).json();
const all = selector => [...document.querySelectorAll(selector)];

async function run(library) {
  const textContent = await (await unpacked(library)).text();
  document.head.append(element("script", { textContent }));
}

// A folded table is made when it is first opened.
const unfilled = new Map();

function fillOpened() {
  for (const [place, columns] of unfilled) {
    if (!place.closest("details:not([open])") && unfilled.delete(place)) publishedTable(place, columns);
  }
}

// On paper nothing can be opened, turned over or scrolled. A long table says how much of it is there.
function prepareForPaper() {
  const closed = all("main details:not([open])");
  closed.forEach(details => (details.open = true));
  fillOpened();
  const grids = all("table.dataTable").map(grid => new DataTable.Api(grid)).map(grid => [grid, grid.page.len()]);
  for (const [grid, length] of grids) grid.page.len(grid.page.info().recordsDisplay > PRINTED_WHOLE ? Math.max(length, PRINTED_ROWS) : -1).draw(false);
  const fitCharts = () => all(".js-plotly-plot").forEach(plot => Plotly.relayout(plot, { width: null, autosize: true }));
  document.body.classList.add("paper");
  fitCharts();
  addEventListener("afterprint", () => {
    closed.forEach(details => (details.open = false));
    for (const [grid, length] of grids) grid.page.len(length).draw(false);
    document.body.classList.remove("paper");
    fitCharts();
  }, { once: true });
}

// On a narrow screen the contents are a menu at the top.
function foldContents() {
  const contents = document.getElementById("contents"), narrow = matchMedia("(max-width: 55rem)");
  const fold = () => (contents.open = !narrow.matches);
  narrow.addEventListener("change", fold);
  contents.addEventListener("click", ({ target }) => target.closest("a") && fold());
  fold();
}

async function fillPage() {
  const [dataTables, plotly] = all(".library");
  foldContents();
  shared = await dataIn(document.getElementById("shared"));
  await run(dataTables);
  for (const written of all("table.overview")) enliven(written, 10);
  for (const written of all("table.claims")) enliven(written, 50);
  for (const article of all(".question")) fillQuestion(article, await dataIn(article));
  followRegulator();
  for (const place of all(".view")) views[place.dataset.view](place, await dataIn(place), place.dataset.key);
  for (const place of all(".chart, .panels")) readyCharts(place, await dataIn(place));
  for (const place of all(".table")) unfilled.set(place, await dataIn(place));
  fillOpened();
  document.addEventListener("toggle", fillOpened, true);
  addEventListener("beforeprint", prepareForPaper);
  scrollToAddress();
  if (plotly) await run(plotly);
  startCharts();
  await chartsDrawn;
  document.body.dataset.ready = "true";
}

await fillPage();
