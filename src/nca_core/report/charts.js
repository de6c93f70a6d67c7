// Charts, by Plotly. It reads tags and formulas in labels, so a user's text goes through `plain`.

const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#999933"];
const [DOWN, UP] = COLOURS, GREY = "#777777", PALE = "#C4C9D0";

const plain = text => String(text).replace(/[&<>$]/g, letter => `&#${letter.charCodeAt(0)};`);
const distinct = values => [...new Set(values)];
const colourAt = at => COLOURS[at % COLOURS.length];

function brief(text, most = 28) {
  const letters = [...String(text)], half = most / 2;
  if (letters.length > most) letters.splice(half - 1, letters.length - most + 1, "…");
  return plain(letters.join(""));
}

function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

// An axis whose places 0, 1, ... have these names.
function namedAxis(names, most) {
  const ticktext = names.map(name => brief(name, most));
  return { tickvals: names.map((_, at) => at), ticktext, showgrid: false, zeroline: false };
}

// Charts are drawn one by one after the tables, which a reader can use meanwhile.
const pause = () => new Promise(resume => setTimeout(resume));
let startCharts;
let chartsDrawn = new Promise(start => (startCharts = start));

function chart(place, title, source, traces, layout, onClick) {
  place.style.height = `${layout.height ?? 380}px`;
  chartsDrawn = chartsDrawn.then(pause).then(() => place.isConnected && draw(place, title, source, traces, layout, onClick)).catch(console.error);
}

// `source` names the data, and says so if it is simulated. `onClick` gets a point's customdata.
async function draw(place, title, source, traces, layout, onClick) {
  const axis = own => ({ automargin: true, fixedrange: true, gridcolor: "#edf0f4", zerolinecolor: "#9aa3af", ...own });
  const simulated = /simulated/i.test(source) ? " (simulated)" : "";
  await Plotly.newPlot(place, traces.map(trace => ({ hoverinfo: "text", ...trace })), {
    font: { family: "system-ui, sans-serif", size: 12, color: "#1c2430" },
    title: { text: plain(title) + simulated, x: 0, y: 1, yanchor: "top", pad: { t: 14, l: 4 }, font: { size: 14 } },
    margin: { l: 10, r: 10, t: 44, b: 10 },
    hovermode: "closest",
    showlegend: false,
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  }, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage"]],
    toImageButtonOptions: { format: "svg", filename: "figure" },
  });
  if (onClick) place.on("plotly_click", ({ points }) => onClick(points[0].customdata));
}

const titled = text => ({ title: { text, standoff: 8, font: { size: 12 } } });
const legendBelow = { showlegend: true, legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" } };

function colourOf(row) {
  if (!row.called && (row.fdr !== null || row.rank === null)) return PALE;
  return !row.regulator.oriented ? GREY : row.difference > 0 ? UP : DOWN;
}

function hover(row) {
  const facts = [`change ${number(row.difference)}`, row.fdr === null ? "" : `FDR ${number(row.fdr, 2)}`];
  return [plain(row.regulator.label), plain(row.comparison.label), ...facts].filter(Boolean).join("<br>");
}

function interval(rows) {
  const reach = end => rows.map(row => (row[end] === null ? null : Math.abs(row[end] - row.difference)));
  return { array: reach("upper"), arrayminus: reach("lower"), thickness: 1, width: 0, color: "#1c2430" };
}

function barChart(place, fit, rows, open) {
  const trace = {
    type: "bar",
    orientation: "h",
    x: rows.map(row => row.difference),
    y: rows.map((_, at) => at),
    error_x: interval(rows),
    marker: { color: rows.map(colourOf) },
    hovertext: rows.map(hover),
    customdata: rows.map((_, at) => at),
  };
  const bounds = rows.some(row => row.lower !== null) ? ", with 95% interval" : "";
  chart(place, "The strongest evidence first", fit.title, [trace], {
    xaxis: titled(`change in activity${bounds}`),
    yaxis: { ...namedAxis(rows.map(row => row.regulator.label)), autorange: "reversed" },
  }, at => open(rows[at]));
}

function volcanoChart(place, fit, rows, open) {
  const x = rows.map(row => row.difference), y = rows.map(row => -Math.log10(row.p_value || 1e-300));
  const trace = {
    mode: "markers",
    x,
    y,
    marker: { color: rows.map(colourOf), size: rows.map(row => (row.called ? 7 : 5)), opacity: 1, line: { width: 0 } },
    hovertext: rows.map(hover),
    customdata: rows.map((_, at) => at),
  };
  const names = rows.slice(0, 10).filter(row => row.called || !rows[0].called).map(row => row.regulator.label);
  chart(place, `Coloured at FDR < ${fit.significant}`, fit.title, [trace], {
    xaxis: titled("change in activity"),
    yaxis: titled("−log10 p-value"),
    annotations: pointNames(place, x, y, names),
  }, at => open(rows[at]));
}

// Names above the first points, leaving out any that would cover an earlier one.
function pointNames(place, x, y, names) {
  const span = values => Math.max(...values) - Math.min(...values) || 1;
  const [wide, high] = [span(x), span(y)], kept = [];
  names.forEach((name, at) => {
    const text = brief(name, 22);
    const covers = other => Math.abs(other.y - y[at]) < 0.05 * high
      && Math.abs(other.x - x[at]) < (3.6 * (text.length + other.text.length) * wide) / (place.clientWidth - 120);
    if (!kept.some(covers)) kept.push({ x: x[at], y: y[at], text, showarrow: false, yshift: 11, font: { size: 10 } });
  });
  return kept;
}

function heatmapChart(place, fit, open) {
  const regulators = fit.leading.slice(0, Math.max(8, Math.floor((place.clientWidth - 220) / 20)));
  const cells = fit.comparisons.map(one => regulators.map(each => one.ranking.find(row => row.regulator === each)));
  const called = cells.flatMap((line, y) => line.flatMap((row, x) => (row?.called ? [{ x, y }] : [])));
  const traces = [{
    type: "heatmap",
    z: cells.map(line => line.map(row => row?.score ?? null)),
    hovertext: cells.map(line => line.map(row => (row ? hover(row) : ""))),
    customdata: cells.map((line, y) => line.map((_, x) => `${y} ${x}`)),
    zmid: 0,
    xgap: 1,
    ygap: 1,
    colorscale: [[0, DOWN], [0.5, "#f7f7f7"], [1, UP]],
    colorbar: { title: { text: "score" }, thickness: 10, lenmode: "pixels", len: 130, y: 1, yanchor: "top", outlinewidth: 0 },
  }, {
    mode: "markers",
    hoverinfo: "skip",
    x: called.map(point => point.x),
    y: called.map(point => point.y),
    marker: { color: "#1c2430", size: 4 },
  }];
  const labels = fit.comparisons.map(one => one.label);
  chart(place, called.length ? `Dots: FDR < ${fit.significant}` : "Leading regulators", fit.title, traces, {
    height: 130 + Math.max(labels.length * (labels.length > 30 ? 15 : 24), 120),
    margin: { l: 10, r: 10, t: 120, b: 10 },
    xaxis: { ...namedAxis(regulators.map(each => each.label), 12), side: "top", tickangle: -90, range: [-0.5, regulators.length - 0.5] },
    yaxis: { ...namedAxis(labels, place.clientWidth < 600 ? 20 : 56), range: [labels.length - 0.5, -0.5] },
  }, at => {
    const [y, x] = at.split(" ");
    if (cells[y][x]) open(cells[y][x]);
  });
}

const timesOf = rows => distinct(rows.map(row => row.time)).sort((a, b) => a - b);
const timeAxis = times => ({ ...namedAxis(times.map(time => number(time))), ...titled("hours, evenly spaced") });

// A line over time for each group of rows of the ranking.
function courseChart(place, title, fit, groups, key, open) {
  const times = timesOf(fit.comparisons), all = [];
  const traces = [...groups].map(([name, unsorted], at) => {
    const rows = [...unsorted].sort((a, b) => a.comparison.time - b.comparison.time);
    const isFilled = row => row.called || key !== "difference";
    return {
      name: brief(name),
      mode: "lines+markers",
      x: rows.map(row => times.indexOf(row.comparison.time)),
      y: rows.map(row => row[key]),
      line: { color: colourAt(at) },
      marker: { size: 7, color: rows.map(row => (isFilled(row) ? colourAt(at) : "#fff")), line: { width: 1.5, color: colourAt(at) } },
      hovertext: rows.map(row => (key === "difference" ? hover(row) : number(row[key]))),
      customdata: rows.map(row => all.push(row) - 1),
    };
  });
  const tested = all.some(row => row.fdr !== null) ? ` (filled: FDR < ${fit.significant})` : "";
  chart(place, title, fit.title, traces, {
    xaxis: timeAxis(times),
    yaxis: { ...titled(key === "difference" ? plain(`change in activity${tested}`) : "log2 ratio"), rangemode: "tozero" },
    ...(traces.length > 1 && legendBelow),
  }, open && (at => open(all[at])));
}

// One regulator's activity in each sample: over time, or by group.
function replicateChart(place, fit, regulator, comparison) {
  const samples = fit.samples
    .map((sample, at) => ({ ...sample, activity: regulator.activities[at] }))
    .filter(sample => sample.cell_type === comparison.cell_type);
  const times = timesOf(samples), isTimed = times.length > 2 && !times.includes(null);
  const byGroup = grouped(samples, sample => sample.group), groups = [...byGroup.keys()];
  const spread = sample => {
    const members = byGroup.get(sample.group);
    return ((members.indexOf(sample) + 0.5) / members.length - 0.5) * 0.3;
  };
  const placeOf = sample => (isTimed ? times.indexOf(sample.time) : groups.indexOf(sample.group));
  const mean = rows => rows.reduce((sum, row) => sum + row.activity, 0) / rows.length;
  const series = grouped(samples, sample => (isTimed ? sample.condition : ""));
  const traces = [...series].flatMap(([name, rows], at) => {
    const means = [...grouped(rows, placeOf)].sort(([a], [b]) => a - b);
    return [{
      name: brief(name),
      mode: "markers",
      x: rows.map(sample => placeOf(sample) + spread(sample)),
      y: rows.map(sample => sample.activity),
      marker: { color: colourAt(at), size: 8, opacity: 0.75 },
      hovertext: rows.map(sample => plain(`${sample.sample} (${sample.group}): ${number(sample.activity)}`)),
    }, {
      mode: isTimed ? "lines" : "markers",
      x: means.map(([x]) => x),
      y: means.map(([, members]) => mean(members)),
      line: { color: colourAt(at), width: 1.5 },
      marker: { symbol: "line-ew", size: Math.min(40, 300 / groups.length), line: { color: "#1c2430", width: 1.5 } },
      hoverinfo: "skip",
      showlegend: false,
    }];
  });
  const byName = groups.length > 40 ? { showticklabels: false, showgrid: false, zeroline: false, ...titled("groups") } : namedAxis(groups);
  chart(place, "Activity in each sample", fit.title, traces, {
    xaxis: isTimed ? timeAxis(times) : { ...byName, range: [-0.5, groups.length - 0.5] },
    yaxis: titled(fit.unit),
    ...(series.size > 1 && legendBelow),
  });
}

function targetChart(place, fit, rows) {
  const kinds = { activated: row => row.strength >= 0, repressed: row => row.strength < 0 };
  const traces = Object.entries(kinds).map(([name, isOfKind], at) => ({
    name: `${name} target`,
    type: "bar",
    orientation: "h",
    x: rows.map(row => (isOfKind(row) ? row.expression : null)),
    y: rows.map((_, line) => line),
    marker: { color: COLOURS[2 + 2 * at] },
    hovertext: rows.map(row => plain(`${row.target}: ${number(row.expression)}`)),
  }));
  chart(place, "Its leading targets", fit.title, traces, {
    barmode: "overlay",
    xaxis: titled(`log2 ratio in ${brief(rows[0].sample)}`),
    yaxis: { ...namedAxis(rows.map(row => row.target)), range: [Math.max(rows.length, 8) - 0.5, -0.5] },
    ...legendBelow,
  });
}

function pcaChart(place, samples) {
  const nameOf = sample => sample.sample + (sample.time === null ? "" : `, ${number(sample.time)} h`);
  const conditions = grouped(samples, sample => sample.condition);
  const byTime = conditions.size === 1 && samples[0].time !== null;
  const groups = byTime ? grouped([...samples].sort((a, b) => a.time - b.time), sample => `${number(sample.time)} h`) : conditions;
  const traces = [...groups].map(([name, rows], at) => ({
    name: brief(name),
    mode: "markers",
    x: rows.map(sample => sample.pc1),
    y: rows.map(sample => sample.pc2),
    marker: { color: colourAt(at), size: 9, symbol: Math.floor(at / COLOURS.length) % 8 },
    hovertext: rows.map(sample => plain(`${nameOf(sample)} (${sample.condition})`)),
  }));
  const component = n => titled(`component ${n} (${Math.round(100 * samples[0][`pc${n}_share`])}% of variance)`);
  const [x, y] = ["pc1", "pc2"].map(key => samples.map(sample => sample[key]));
  chart(place, "Point at a sample for its name", place.closest(".group").dataset.title, traces, {
    height: 420,
    xaxis: component(1),
    yaxis: component(2),
    annotations: samples.length > 30 ? [] : pointNames(place, x, y, samples.map(sample => sample.sample)),
    ...(groups.size > 1 && groups.size <= 20 && legendBelow),
  });
}
