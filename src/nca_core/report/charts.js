// The charts of plots/charts.py, drawn by Plotly. It reads tags and formulas in labels, so a user's
// text goes through `plain`.

const INK = "#1c2430", MOST_KEYS = 20, LINE = 20, LEAST_LINE = 13;
let shared;

const plain = text => String(text).replace(/[&<>$]/g, letter => `&#${letter.charCodeAt(0)};`);
const mean = values => values.reduce((sum, value) => sum + value, 0) / values.length;

function brief(text, most = 28) {
  const letters = [...String(text)], half = Math.floor(most / 2);
  if (letters.length > most) letters.splice(half - 1, letters.length - most + 1, "…");
  return plain(letters.join(""));
}

function wrapped(text, most) {
  const lines = [];
  for (const word of text.split(" ")) {
    if (lines.length && lines.at(-1).length + word.length < most) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines.map(line => brief(line, most));
}

// Charts are drawn one by one after the tables, which a reader can use meanwhile.
const pause = () => new Promise(resume => setTimeout(resume));
let startCharts;
let chartsDrawn = new Promise(start => (startCharts = start));

// `about` has the `title`, the `source` of the data, and perhaps `x` and `y` (the axes' titles), a
// `remark`, `hover(row)` and `onClick(row)`. It returns the chart's element.
function chart(described, rows, about) {
  const place = element("div", { className: "plot" });
  const spec = typeof described === "string" ? shared.charts[described] : described;
  place.style.height = `${110 + plotHeight(spec, rows)}px`;
  chartsDrawn = chartsDrawn.then(pause).then(() => place.isConnected && draw(place, spec, rows, about)).catch(console.error);
  return place;
}

function plotHeight({ x, y, marks }, rows) {
  if (y.scale !== "names") return 290;
  const lines = distinct(rows.map(row => row[y.column])).length, isCrowd = y.column === "sample";
  const each = marks[0].kind === "point" ? 40 : LINE;
  const high = lines > 30 ? lines * LEAST_LINE : Math.max(lines * each, 90);
  return Math.min(high, isCrowd ? 520 : Infinity) + (x.scale === "names" ? 70 : 0);
}

// An axis's layout, and the function that gives a row's place on it.
function axisOf(axis, title, rows, range, mostLetters, mostTicks) {
  const layout = {
    automargin: true,
    fixedrange: true,
    gridcolor: "#edf0f4",
    zerolinecolor: "#9aa3af",
    title: { text: brief(title ?? axis.title, 60), standoff: 8, font: { size: 12 } },
  };
  const cellOf = row => row[axis.column];
  if (axis.scale === "number") return [{ ...layout, range }, cellOf];
  if (axis.scale === "p") return [layout, row => -Math.log10(cellOf(row) || 1e-300)];
  const names = distinct(rows.map(cellOf)), isTimed = axis.scale === "times";
  if (isTimed) names.sort((a, b) => a - b);
  const bold = new Set(rows.filter(row => row[axis.bold]).map(cellOf));
  const text = name => (isTimed ? number(name) : bold.has(name) ? `<b>${brief(name, mostLetters)}</b>` : brief(name, mostLetters));
  const step = Math.ceil(names.length / (isTimed ? 10 : mostTicks));
  const tickvals = names.map((_, at) => at).filter(at => at % step === 0);
  const places = new Map(names.map((name, at) => [name, at]));
  Object.assign(layout, { tickvals, ticktext: tickvals.map(at => text(names[at])), showgrid: false, zeroline: false, range: [-0.5, names.length - 0.5] });
  return [layout, row => places.get(cellOf(row))];
}

// The rows of each colour, in the order of drawing.
function seriesOf({ by, colours }, rows) {
  const groups = grouped(rows, row => row[by] ?? ""), fixed = Object.keys(colours), palette = shared.colours;
  return (fixed.length ? fixed.filter(name => groups.has(name)) : [...groups.keys()]).map((name, at) => (
    { name, rows: groups.get(name), colour: colours[name] ?? palette[at % palette.length], symbol: Math.floor(at / palette.length) % 8 }
  ));
}

// One mark of one series. `points` have a `place`, a `value` and a `start`; `xy` lays them on the axes.
function traceOf({ kind, mean: isMean }, points, xy, { colour, symbol }) {
  const at = xy(points.map(point => point.place), points.map(point => point.value));
  const markers = (marker, more) => ({ ...at, mode: "markers", marker: { color: colour, ...marker }, ...more });
  const size = points.length > 200 ? 5 : 8, quiet = { hoverinfo: "skip", showlegend: false };
  const ends = points.filter(point => known(point.start));
  switch (kind) {
    case "bar":
      return { type: "bar", orientation: "h", y: at.y, x: points.map(point => point.value - point.start), base: points.map(point => point.start), width: 0.75, marker: { color: colour } };
    case "range":
      return { ...xy(ends.flatMap(({ place }) => [place, place, null]), ends.flatMap(({ start, value }) => [start, value, null])), mode: "lines", line: { color: colour, width: 1 }, ...quiet };
    case "band": {
      const back = [...ends].reverse();
      const outline = xy([...ends, ...back].map(point => point.place), [...ends.map(point => point.value), ...back.map(point => point.start)]);
      return { ...outline, mode: "none", fill: "toself", fillcolor: `${colour}1a`, ...quiet };
    }
    case "point": return markers({ size, symbol, opacity: 0.9 });
    case "ring": return markers({ size, color: "#fff", line: { color: colour, width: 1.5 } });
    case "dot": return markers({ size: 4, color: INK }, quiet);
    case "tick": return markers({ symbol: "line-ns", size: isMean ? 22 : 8, line: { color: colour, width: isMean ? 2 : 1 } }, quiet);
    default: return { ...at, mode: "lines", line: { color: colour, width: 1.8, shape: kind === "step" ? "hv" : "linear" } };
  }
}

function tilesOf(rows, xOf, yOf, column, hover) {
  const lines = [...grouped(rows, yOf)].sort(([a], [b]) => a - b).map(([, line]) => new Map(line.map(row => [xOf(row), row])));
  const across = distinct(rows.map(xOf)).map((_, at) => at);
  const each = cellOf => lines.map(line => across.map(at => (line.has(at) ? cellOf(line.get(at)) : null)));
  return {
    type: "heatmap",
    z: each(row => row[column] ?? null),
    hovertext: each(hover),
    hoverongaps: false,
    zmid: 0,
    xgap: 1,
    ygap: 1,
    colorscale: [[0, shared.states.down], [0.5, "#f7f7f7"], [1, shared.states.up]],
    colorbar: { title: { text: column }, thickness: 10, lenmode: "pixels", len: 110, y: 1, yanchor: "top", outlinewidth: 0 },
  };
}

// Names above or below their points, leaving out any that would cover an earlier one.
function namesOf(named, rows, xOf, yOf, column, width) {
  const span = values => Math.max(...values) - Math.min(...values) || 1;
  const [wide, high] = [span(rows.map(xOf)), span(rows.map(yOf))], kept = [];
  for (const row of named) {
    const text = brief(row[column], 22), x = xOf(row), y = yOf(row);
    const covers = yshift => other => Math.abs((270 * (other.y - y)) / high + other.yshift - yshift) < 12
      && Math.abs(((width - 120) * (other.x - x)) / wide) < 3.6 * (text.length + other.text.length);
    const yshift = [11, -11].find(shift => !kept.some(covers(shift)));
    if (yshift) kept.push({ x, y, text, yshift, showarrow: false, font: { size: 10 } });
  }
  return kept;
}

function pointsOf(mark, rows, placeOf, valueOf, spreads) {
  const points = rows
    .map(row => ({ row, place: placeOf(row), value: mark.of ? row[mark.of] : valueOf(row), start: mark.start ? row[mark.start] : 0 }))
    .filter(point => known(point.value) && (!mark.only || point.row[mark.only]));
  const places = grouped(points, point => point.place);
  if (mark.mean) return [...places].map(([place, own]) => ({ place, value: mean(own.map(point => point.value)) })).sort((a, b) => a.place - b.place);
  // Points of one place would cover each other.
  if (spreads) places.forEach(own => own.forEach((point, at) => (point.place += ((at + 0.5) / own.length - 0.5) * 0.4)));
  return ["line", "step", "band"].includes(mark.kind) ? points.sort((a, b) => a.place - b.place) : points;
}

async function draw(place, spec, rows, about) {
  const width = place.clientWidth || 600, lies = spec.y.scale === "names";
  const [xaxis, xOf] = axisOf(spec.x, about.x, rows, about.ranges?.x, 22, Math.floor(width / LEAST_LINE));
  const [yaxis, yOf] = axisOf(spec.y, about.y, rows, about.ranges?.y, Math.floor(width / 17), Math.floor(plotHeight(spec, rows) / LEAST_LINE));
  if (lies) yaxis.range.reverse();
  if (spec.x.scale === "names") xaxis.tickangle = xaxis.tickvals.length > 3 ? -90 : "auto";
  // The foot of a tall heatmap is out of sight.
  const isTall = spec.x.scale === "names" && yaxis.tickvals.length > 30;
  if (isTall) xaxis.side = "top";
  const [placeOf, valueOf] = lies ? [yOf, xOf] : [xOf, yOf];
  const xy = (places, values) => (lies ? { x: values, y: places } : { x: places, y: values });
  const told = row => about.hover?.(row) ?? distinct([spec.marks.at(-1).kind === "name" ? spec.marks.at(-1).of : "", spec.by, spec.y.column, spec.x.column]).map(key => row[key]);
  const hover = row => told(row).filter(part => known(part) && part !== "").map(part => plain(typeof part === "number" ? number(part) : part)).join("<br>");
  const series = seriesOf(spec, rows), traces = [], drawn = [], inLegend = new Set();
  let annotations = [];
  for (const mark of spec.marks) {
    if (mark.kind === "tile") traces.push(tilesOf(rows, xOf, yOf, mark.of, hover));
    else if (mark.kind === "name") annotations = namesOf(rows.filter(row => row[mark.only]), rows, xOf, yOf, mark.of, width);
    else {
      for (const one of mark.black || mark.kind === "dot" ? [{ rows, colour: INK }] : series) {
        const points = pointsOf(mark, one.rows, placeOf, valueOf, mark.kind === "point" && spec.marks.some(other => other.mean));
        const trace = traceOf(mark, points, xy, one), isKey = known(one.name) && trace.showlegend !== false && !inLegend.has(one.name);
        if (isKey) inLegend.add(one.name);
        drawn[traces.length] = points;
        traces.push({ name: brief(one.name ?? ""), legendgroup: one.name, hovertext: points.map(({ row }) => (row ? hover(row) : "")), ...trace, showlegend: isKey });
      }
    }
  }
  const title = wrapped(about.title, Math.floor((width - 50) / 7.6));
  const source = [about.source, about.remark].filter(Boolean).flatMap(text => wrapped(text, Math.floor((width - 20) / 5.9)));
  const top = 22 + 18 * title.length + 15 * source.length, showlegend = spec.legend && (series.length > 1 || Object.keys(spec.colours).length > 0) && series.length <= MOST_KEYS;
  const legendRows = showlegend ? Math.ceil((series.length * (60 + 7 * Math.max(...series.map(one => brief(one.name).length)))) / width) : 0;
  place.style.height = `${top + 55 + plotHeight(spec, rows) + 20 * legendRows}px`;
  await Plotly.newPlot(place, traces.map(trace => ({ hoverinfo: "text", ...trace })), {
    font: { family: "system-ui, sans-serif", size: 12, color: INK },
    title: { text: [...title, ...source.map(line => `<span style="font-size:11px;fill:#566070">${line}</span>`)].join("<br>"), x: 0, y: 1, yanchor: "top", pad: { t: 22, l: 4 }, font: { size: 13 } },
    margin: { l: 10, r: 10, t: top + 70 * isTall, b: 10 },
    hovermode: "closest",
    barmode: "overlay",
    showlegend,
    legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom", traceorder: "normal" },
    annotations,
    xaxis,
    yaxis,
  }, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage"]],
    toImageButtonOptions: { format: "svg", filename: fileName(`${about.title} ${about.source}`) },
  });
  place.on("plotly_click", ({ points: [{ curveNumber, pointNumber, x, y }] }) => {
    const row = drawn[curveNumber] ? drawn[curveNumber][pointNumber].row : rows.find(each => xOf(each) === x && yOf(each) === y);
    if (row) about.onClick?.(row);
  });
}

// Charts whose rows came ready: one, or one for each value of `panels`, all on the same scale.
function readyCharts(place, { chart: spec, rows, panels, title, source }) {
  const spanOf = columns => {
    const values = columns.flatMap(name => rows[name] ?? []).filter(Number.isFinite).sort((a, b) => a - b);
    const margin = 0.05 * (values.at(-1) - values[0]) || 1;
    return [values[0] - margin, values.at(-1) + margin];
  };
  const ranges = panels ? { x: spanOf([spec.x.column, ...spec.marks.flatMap(mark => [mark.of, mark.start])]), y: spanOf([spec.y.column]) } : {};
  place.classList.add("pair");
  for (const [name, own] of grouped(records(rows), row => row[panels])) {
    place.append(chart(spec, own, { title: panels ? `${title}, ${name}` : title, source, ranges }));
  }
}
