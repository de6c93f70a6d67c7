// The page: it unpacks its libraries and data, and fills each fit, table and chart.

async function unpacked(holder) {
  const text = atob(holder.querySelector(":scope > script").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const dataIn = async holder => (await unpacked(holder)).json();

async function run(library) {
  const textContent = await (await unpacked(library)).text();
  document.head.append(element("script", { textContent }));
}

function records(columns = {}) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, at) => {
    const row = {};
    for (const name of names) row[name] = columns[name][at];
    return row;
  });
}

// The packed tables number their regulators and comparisons. Here they refer to each other.
function linked(data) {
  const regulators = records(data.regulators).map((regulator, at) => (
    { ...regulator, activities: data.activities[at], ranking: [], drivers: [], overlaps: [] }
  ));
  const comparisons = records(data.comparisons).map((comparison, at) => ({ ...comparison, at, ranking: [] }));
  const rowsOf = name => records(data[name]).map(row => Object.assign(row, { regulator: regulators[row.regulator] }));
  for (const row of rowsOf("ranking")) {
    row.comparison = comparisons[row.comparison];
    row.comparison.ranking.push(row);
    row.regulator.ranking.push(row);
  }
  for (const name of ["drivers", "overlaps"]) rowsOf(name).forEach(row => row.regulator[name].push(row));
  const leading = data.leading.map(at => regulators[at]);
  return { ...data, regulators, comparisons, leading, samples: records(data.samples), course: rowsOf("time_course") };
}

function remarks(fit, { regulator, explained_by, expressed, n_targets }) {
  if (!regulator.fitted) return regulator.note;
  if (n_targets === undefined) return "not in this comparison's table";
  return [
    !regulator.determined && "not determined by the data",
    !regulator.oriented && "direction unknown",
    explained_by && `may echo ${explained_by}`,
    expressed === false && "not expressed",
    n_targets < fit.fewTargets && "few targets",
  ].filter(Boolean).join("; ");
}

function change(row) {
  const colour = { [UP]: "up", [DOWN]: "down" }[colourOf(row)];
  const arrow = colour ? { up: "▲ ", down: "▼ " }[colour] : "";
  return element("span", { className: colour ?? "" }, arrow + number(row.difference));
}

const numbers = (title, key, more) => (
  { title, numeric: true, searchable: false, value: row => row[key], show: row => number(row[key]), ...more }
);
const counts = (title, key, more) => numbers(title, key, { show: undefined, ...more });
const fdrColumn = numbers("FDR", "fdr", { show: row => number(row.fdr, 2) });

function regulatorColumn(open) {
  return { title: "Regulator", value: row => row.regulator.name, show: row => button(row.regulator.label, () => open(row)) };
}

function evidenceColumns(fit) {
  const has = key => fit.comparisons.some(one => one.ranking.some(row => row[key] !== null));
  return [
    numbers("Change", "difference", { show: change, descending: true }),
    has("fdr") && fdrColumn,
    numbers("Score", "score", { descending: true }),
    counts("Targets", "n_targets", { descending: true }),
    has("own_change") && numbers("Own transcript", "own_change", { descending: true, show: row => number(row.own_change, 2) }),
    { title: "Notes", value: row => remarks(fit, row), searchable: false, className: "remark" },
  ].filter(Boolean);
}

// A comparison's sentences, ranked table and charts. It returns the function that chooses one.
function fillPanel(panel, fit) {
  const open = row => showRegulator(fit, row.regulator, row.comparison);
  const columns = [counts("Rank", "rank"), regulatorColumn(open), ...evidenceColumns(fit)];
  const rowsOf = comparison => {
    const present = new Set(comparison.ranking.map(row => row.regulator));
    const absent = fit.regulators.filter(regulator => !present.has(regulator));
    return [...comparison.ranking, ...absent.map(regulator => ({ regulator, comparison, rank: null }))];
  };
  const first = fit.comparisons[panel.dataset.comparison], select = panel.querySelector(".choice select");
  const grid = table(panel.querySelector(".ranking"), rowsOf(first), columns, { search: "Find a regulator" });
  const drawCharts = ({ ranking }) => {
    const [bars, volcano] = panel.querySelector(".pair").children;
    // The large, uncertain changes of regulators with few targets would squeeze the rest.
    const tested = ranking
      .filter(row => row.p_value !== null && row.rank !== null)
      .filter(row => row.called || row.n_targets >= fit.fewTargets || row.rank <= 15)
      .sort((a, b) => b.called - a.called);
    volcano.hidden = !tested.length;
    barChart(bars, fit, ranking.slice(0, 15), open);
    if (tested.length) volcanoChart(volcano, fit, tested, open);
  };
  const choose = comparison => {
    if (select) select.value = comparison.at;
    for (const reading of panel.querySelectorAll(".reading")) reading.hidden = Number(reading.dataset.comparison) !== comparison.at;
    grid.clear().rows.add(rowsOf(comparison)).draw();
    drawCharts(comparison);
    panel.querySelector(".reading:not([hidden])").scrollIntoView({ block: "nearest" });
  };
  select?.addEventListener("change", () => choose(fit.comparisons[select.value]));
  drawCharts(first);
  return choose;
}

async function fillFit(article) {
  const fit = linked(await dataIn(article));
  const [choose] = [...article.querySelectorAll(".panel")].map(panel => fillPanel(panel, fit));
  const parts = { comparisons: comparisonsTable, overview: fillOverview, course: courseTable };
  for (const [name, fill] of Object.entries(parts)) {
    const place = article.querySelector(`.${name}`);
    if (place) fill(place, fit, choose);
  }
}

function fillOverview(overview, fit) {
  const open = row => showRegulator(fit, row.regulator, row.comparison);
  if (fit.shape === "time") {
    overview.className = "pair";
    const allSeries = distinct(fit.comparisons.map(one => one.series));
    for (const series of allSeries) {
      const place = overview.appendChild(element("div"));
      const lines = fit.leading.slice(0, COLOURS.length).map(each => [each.label, each.ranking.filter(row => row.comparison.series === series)]);
      courseChart(place, allSeries.length > 1 ? series : "The leading regulators over time", fit, lines, "difference", open);
    }
  } else heatmapChart(overview.appendChild(element("div")), fit, open);
}

function comparisonsTable(place, fit, choose) {
  const leaders = (title, key) => ({
    title,
    value: one => one[key].join(", "),
    show: one => element("span", { className: one.n_called === 0 ? "note" : "" }, one[key].join(", ")),
    className: "prose",
  });
  table(place, fit.comparisons, [
    { title: "Comparison", value: one => one.label, show: one => button(one.label, () => choose(one)) },
    fit.comparisons.some(one => one.n_called !== null) && counts(`At FDR < ${fit.significant}`, "n_called", { descending: true }),
    leaders("Up", "up"),
    leaders("Down", "down"),
    fit.comparisons.some(one => one.unknown.length) && leaders("Direction unknown", "unknown"),
  ].filter(Boolean), { search: fit.comparisons.length > 10 && "Find a comparison" });
}

function courseTable(place, fit) {
  const seriesOf = row => [row.cell_type, row.contrast].filter(Boolean).join(": ");
  const atPeak = row => fit.comparisons.find(one => seriesOf(one) === seriesOf(row) && one.time === row.peak_time);
  table(place, fit.course, [
    distinct(fit.course.map(seriesOf)).length > 1 && { title: "Contrast", value: seriesOf },
    regulatorColumn(row => showRegulator(fit, row.regulator, atPeak(row) ?? fit.comparisons[0])),
    numbers("Peak (h)", "peak_time"),
    numbers("Change at the peak", "difference", { descending: true }),
    fdrColumn,
  ].filter(Boolean), { search: "Find a regulator" });
}

function verdictOn(fit, regulator, row, comparison) {
  if (!regulator.fitted) return `It was ${regulator.note}.`;
  if (!row) return `This page does not hold its result in ${comparison.label}. The full tables do.`;
  if (row.rank === null) return "The data does not determine its activity, so it has no rank. Do not rely on its numbers.";
  const bounds = row.lower === null ? "" : ` (95% interval ${number(row.lower)} to ${number(row.upper)})`;
  const test = row.fdr === null ? "" : `, with an FDR of ${number(row.fdr, 2)}`;
  const own = row.own_change === null ? "" : ` Its own transcript has a log2 ratio of ${number(row.own_change, 2)}.`;
  const notes = remarks(fit, row);
  return `In ${comparison.label} it has rank ${row.rank}. Its activity changed by ${number(row.difference)}${bounds}${test}, `
    + `judged by ${row.n_targets} target${row.n_targets === 1 ? "" : "s"}.${own}${notes && ` Note: ${notes}.`}`;
}

const dialog = document.querySelector("dialog");
dialog.addEventListener("click", event => event.target === dialog && isOutside(event) && dialog.close());

function isOutside({ clientX, clientY }) {
  const box = dialog.getBoundingClientRect();
  return clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom;
}

function showRegulator(fit, regulator, comparison) {
  for (const old of dialog.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
  for (const old of dialog.querySelectorAll("table")) new DataTable.Api(old).destroy();
  const row = regulator.ranking.find(each => each.comparison === comparison);
  const pair = element("div", { className: "pair" }), slot = () => pair.appendChild(element("div"));
  const part = (heading, note) => {
    dialog.append(element("h3", {}, heading), element("p", { className: "note" }, note));
    return dialog.appendChild(element("div"));
  };
  dialog.replaceChildren(
    element("header", {}, element("h2", { id: "regulator-name" }, regulator.name), button("Close", () => dialog.close())),
    element("p", { className: "note" }, fit.title),
    element("div", { className: "reading" }, element("p", {}, verdictOn(fit, regulator, row, comparison))),
    pair,
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  if (!regulator.fitted) return;

  const { drivers, overlaps, ranking } = regulator;
  const ownCourse = fit.shape === "time" && ranking.some(each => each.own_change !== null);
  if (regulator.activities) replicateChart(slot(), fit, regulator, comparison);
  else slot().append("This page does not hold its activities. The full tables do.");
  if (ownCourse) courseChart(slot(), "Its own transcript", fit, grouped(ranking, each => each.comparison.series), "own_change");
  if (drivers.length) targetChart(slot(), fit, drivers.slice(0, 15));

  if (drivers.length) {
    const has = key => drivers.some(each => each[key]);
    const note = `Those that weigh most in ${drivers[0].sample}, where its score is largest. edges.tsv has all.`;
    table(part("Targets", note), drivers, [
      { title: "Target", value: each => each.target },
      numbers("Strength", "strength", { descending: true }),
      numbers("Log2 ratio", "expression", { descending: true }),
      numbers("Contribution", "contribution", { descending: true }),
      drivers.some(each => each.confidence && each.confidence !== 1) && numbers("Confidence", "confidence", { descending: true }),
      has("evidence") && { title: "Evidence", value: each => each.evidence?.replaceAll(";", ", "), className: "prose" },
      has("references") && { title: "References", value: each => each.references, show: each => references(each.references, each.more_references), className: "prose" },
    ].filter(Boolean), { search: "Find a target" });
  }
  const others = overlaps.map(each => {
    const other = fit.regulators.find(one => one.name === each.other);
    return { ...other.ranking.find(one => one.comparison === comparison), ...each, regulator: other };
  });
  const overlapNote = others.length ? `A change in any of these can look like a change in ${regulator.name}.` : "None shares its targets.";
  const place = part("Overlapping regulators", overlapNote);
  if (others.length) {
    table(place, others, [
      regulatorColumn(each => showRegulator(fit, each.regulator, comparison)),
      counts("Shared targets", "shared", { descending: true }),
      numbers("Similarity", "similarity", { descending: true, show: each => number(each.similarity, 2) }),
      counts("Rank", "rank"),
      ...evidenceColumns(fit).slice(0, 2),
    ], { search: null });
  }
  if (ranking.length > 1) {
    const name = { title: "Comparison", value: each => each.comparison.label };
    table(part("In every comparison", ""), ranking, [name, counts("Rank", "rank"), ...evidenceColumns(fit)]);
  }
}

async function fillPage() {
  const [dataTables, plotly] = document.querySelectorAll(".library");
  await run(dataTables);
  for (const article of document.querySelectorAll(".fit")) await fillFit(article);
  for (const place of document.querySelectorAll(".pca")) pcaChart(place, records(await dataIn(place)));
  for (const place of document.querySelectorAll(".table")) {
    const fill = async () => publishedTable(place, await dataIn(place)), folded = place.closest("details:not([open])");
    if (folded) folded.addEventListener("toggle", fill, { once: true });
    else await fill();
  }
  if (plotly) await run(plotly);
  startCharts();
  await chartsDrawn;
  document.body.dataset.ready = "true";
}

await fillPage();
