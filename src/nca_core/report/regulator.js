// One regulator in one comparison: its samples, its targets, and what other fits say of it.

const dialog = document.querySelector("dialog");
const TARGETS_DRAWN = 15, MOST_TILES = 40;
const closeRegulator = () => go({ regulator: null, in: null, fit: null, comparison: null });

function followRegulator() {
  let shown;
  onAddress(asked => {
    const fit = allQuestions.find(one => one.key === asked.get("in"))?.fits.find(one => one.name === asked.get("fit"));
    const regulator = fit?.named.get(asked.get("regulator")), comparison = regulator && labelled(fit, asked.get("comparison"));
    if (!comparison) dialog.close();
    else if (!dialog.open || shown.regulator !== regulator || shown.within !== comparison) showRegulator(shown = rowOf(regulator, comparison));
  });
  dialog.addEventListener("close", () => !dialog.open && address().has("regulator") && closeRegulator());
  dialog.addEventListener("click", ({ target, clientX, clientY }) => {
    const box = dialog.getBoundingClientRect();
    if (target === dialog && (clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom)) closeRegulator();
  });
}

function verdictOn(row) {
  const { regulator: { name }, within: { label } } = row;
  if (!known(row.n_targets)) return `${name} has no result here for ${label}: ${whyAbsent(row)}.`;
  if (!known(row.rank)) return `The data does not determine the activity of ${name}, so it has no rank in ${label}. Do not rely on its numbers.`;
  const bounds = known(row.lower) ? ` (95% interval ${number(row.lower)} to ${number(row.upper)})` : "";
  const test = known(row.fdr) ? `, with an FDR of ${number(row.fdr)}` : "";
  const notes = remarks({ ...row, lead: false });
  return `In ${label}, ${name} has rank ${row.rank}${row.lead ? " and is a lead" : ""}. Its activity changed by ${number(row.difference)}${bounds}${test}, `
    + `judged by ${plural(row.n_targets, "target")}.${notes && ` Note: ${notes}.`}`;
}

function ownVerdict(row) {
  const test = known(row.own_fdr) ? ` (FDR ${number(row.own_fdr)})` : "";
  return known(row.own_change) && ` Its own transcript has a log2 change of ${number(row.own_change)}${test}, which enters no score.`;
}

function showRegulator(row) {
  const { regulator, within } = row, { fit } = within, pair = element("div", { className: "pair" });
  empty(dialog);
  dialog.append(
    element("header", {}, element("h2", { id: "regulator-name" }, withSymbol(regulator.name, regulator.symbol)), button("Close", closeRegulator)),
    note(fit.title),
    element("div", { className: "reading" }, element("p", { className: "found" }, verdictOn(row)), element("p", {}, within.meaning, ownVerdict(row))),
    pair,
  );
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  if (known(row.n_targets)) {
    pair.append(...[sampleCharts(row), ownCourseChart(row)].flat().filter(Boolean));
    showTargets(row, pair);
  }
  showElsewhere(row);
  if (known(row.n_targets)) showOverlaps(row);
}

// The activity in each sample: against a trait, over time, or by group.
function sampleCharts(row) {
  const { regulator, within } = row, { fit, label, traits } = within, { name } = regulator;
  const about = { source: fit.title, hover: sample => [sample.sample, sample.group, sample.activity] };
  const along = trajectoryOf(within).filter(each => each.regulator === regulator);
  if (along.length) {
    const bins = along.map(each => ({ ...each, value: each.position }));
    return chart("trait", bins, { ...about, title: `${name} along ${label}`, remark: "Each point is a bin of cells.", x: within.group, hover: bin => [plural(bin.cells, "cell"), bin.activity] });
  }
  if (!fit.activities) return fit.comparisons.length > 1 && comparisonsChart(regulator);
  const activities = fit.activities[regulator.at];
  if (!activities) return note("To stay small, this page leaves out its activity in each sample.");
  const sampleAt = at => ({ ...fit.samples[at], activity: activities[at] });
  const measured = samples => samples.filter(sample => known(sample.activity));
  if (traits.length) {
    const sides = grouped(measured(traits.map(each => ({ ...each, ...sampleAt(each.sample) }))), sample => sample.side);
    return [...sides].map(([side, samples]) => traitChart(row, side, samples, about));
  }
  const samples = measured(fit.samples.map((_, at) => sampleAt(at))).filter(sample => sample.cell_type === within.cell_type);
  const title = `${name} in each sample: ${label}`, times = distinct(samples.map(sample => sample.time));
  if (times.length > 2 && times.every(known)) return chart("timed_replicates", samples, { ...about, title, y: fit.unit });
  // Of many groups, those that are compared.
  const isCompared = ({ group }) => [within.group, within.versus].some(side => ` - ${side} - `.includes(` - ${group} - `));
  const shown = distinct(samples.map(sample => sample.group)).length > 8 && samples.some(isCompared) ? samples.filter(isCompared) : samples;
  const lines = shown.map(sample => ({ ...sample, line: sample.group || "all samples" }));
  return chart({ ...shared.charts.replicates, legend: false }, lines, { ...about, title, remark: "Ticks: means.", x: fit.unit });
}

function traitChart({ regulator: { name }, within, difference }, side, samples, about) {
  const { fit, kind, per, versus } = within, label = versus ? `${side}, for ${within.label}` : within.label;
  if (kind === "survival") {
    const remark = "Split at the median. Ticks: censored. The test uses the activity itself.";
    return chart("survival", survivalCurves(samples), { source: fit.title, title: `Survival by the activity of ${name}: ${label}`, remark });
  }
  const title = `${name} against ${label}`;
  if (per === "step") return chart("levels", samples, { ...about, title, remark: "Ticks: means.", x: fit.unit });
  const [x, y] = ["value", "activity"].map(key => mean(samples.map(sample => sample[key])));
  const rows = samples.map(sample => ({ ...sample, slope: versus ? null : y + difference * (sample.value - x) }));
  const remark = !versus && "The line has the slope of the table.";
  return chart("trait", rows, { ...about, title, remark, x: per === "doubling" ? `log2 of ${side}` : side, y: fit.unit });
}

// Kaplan and Meier's estimate, for the samples above the median activity and for the rest.
function survivalCurves(samples) {
  const sorted = samples.map(sample => sample.activity).sort((a, b) => a - b);
  const median = sorted[Math.floor((sorted.length - 1) / 2)];
  return [...grouped(samples, sample => (sample.activity > median ? "high activity" : "low activity"))].flatMap(([half, own]) => {
    let surviving = 1;
    const steps = own.sort((a, b) => a.value - b.value || b.event - a.event).map(({ value, event }, at) => (
      { half, value, surviving: (surviving *= 1 - event / (own.length - at)), censored: !event }
    ));
    return [{ half, value: 0, surviving: 1 }, ...steps];
  });
}

function comparisonsChart({ fit, name, ranking }) {
  const shown = ranking.length > MOST_TILES ? [...ranking].sort((a, b) => Math.abs(b.score) - Math.abs(a.score)).slice(0, MOST_TILES) : ranking;
  const remark = shown.length < ranking.length && `The ${shown.length} of ${ranking.length} with the largest scores.`;
  const rows = shown.map(row => ({ ...row, label: row.within.group }));
  return chart("ranks", rows, { title: `${name} in each comparison`, remark, source: fit.title, hover: hoverOfRow, onClick: open });
}

function ownCourseChart({ regulator: { fit, name, ranking }, within }) {
  const rows = ranking.filter(row => known(row.own_change) && row.within.series === within.series).map(flat);
  return fit.shape === "time" && rows.length > 0 && chart("own_course", rows, { title: `The transcript of ${name} over time${within.series && `: ${within.series}`}`, source: fit.title });
}

// Those that were measured in the comparison, the strongest support for its change first.
function targetsOf({ regulator, within, difference }) {
  const { genes, symbols, changes, edges, held } = within.fit.targets;
  const start = held.slice(0, regulator.at).reduce((sum, count) => sum + count, 0);
  const own = Object.entries(edges).map(([name, cells]) => [name, cells.slice(start, start + held[regulator.at])]);
  const support = edge => edge.strength * edge.change * Math.sign(difference);
  return records(Object.fromEntries(own))
    .map(edge => ({
      ...edge,
      target: withSymbol(genes[edge.gene], symbols[edge.gene]),
      change: changes[within.at][edge.gene],
      regulation: edge.strength < 0 ? "repressed" : "activated",
    }))
    .filter(edge => known(edge.change))
    .sort((a, b) => support(b) - support(a));
}

function showTargets(row, pair) {
  const { regulator: { name, at }, within: { fit, label, kind } } = row, title = `Targets of ${name} in ${label}`;
  if (!fit.targets?.changes[row.within.at]) return part(dialog, "targets", title, "To stay small, this page leaves out the targets' changes in this comparison.");
  const rows = targetsOf(row), first = rows.slice(0, TARGETS_DRAWN), has = key => rows.some(each => each[key]);
  const unit = ["trait", "survival"].includes(kind) ? "log2 slope" : "log2 change";
  const remark = first.length < row.n_targets && `The ${first.length} of ${row.n_targets.toLocaleString("en")} that most support its change.`;
  if (rows.length) pair.append(chart("targets", first, { title, remark, source: fit.title, x: unit }));
  const count = fit.targets.held[at] < fit.targets.measured[at]
    ? `To stay small, this page holds ${rows.length} of its ${plural(row.n_targets, "target")}, and a search covers only those. edges.tsv has all.`
    : `All ${plural(rows.length, "measured target")}.`;
  table(part(dialog, "targets", title, `${count} Those that most support its change come first. A strength below zero is a repression.`), rows, [
    { title: "Target", value: each => each.target },
    sizes("Strength", "strength", { show: each => each.strength.toFixed(2) }),
    sizes(capital(unit), "change", { show: each => each.change.toFixed(2) }),
    has("evidence") && { title: "Evidence", value: each => each.evidence.replaceAll(";", ", "), className: "prose" },
    has("references") && { title: "References", value: each => each.references, show: each => references(each.references, each.more_references), className: "prose" },
  ], { search: "Find a target", name: `${title} ${fit.title}` });
}

// The same name in every comparison of every fit and dataset.
function showElsewhere({ regulator: { name }, within }) {
  const fits = allQuestions.flatMap(question => question.fits).filter(fit => fit.noun === within.fit.noun);
  const rows = fits.filter(fit => fit.named.has(name)).flatMap(fit => fit.comparisons.map(one => rowOf(fit.named.get(name), one)));
  const lacking = distinct(fits.filter(fit => !fit.named.has(name)).map(fit => fit.name));
  if (rows.length < 2 && !lacking.length) return;
  const isSame = row => row.within.label === within.label && row.within.fit.question === within.fit.question;
  const same = rows.filter(isSame), outcomeOf = row => (!known(row.rank) ? "no result" : row.state === "quiet" ? "no clear change" : wayOf(row).replace("unknown", "changed"));
  const outcomes = [...grouped(same, outcomeOf)].map(([outcome, own]) => `${outcome} with ${own.map(row => row.within.fit.name).join(", ")}`);
  const [severalFits, severalDatasets] = [fit => fit.name, fit => fit.question.dataset].map(nameOf => distinct(fits.map(nameOf)).length > 1);
  const body = part(
    dialog,
    "elsewhere",
    severalFits || severalDatasets ? `Do other priors, methods and datasets agree on ${name}?` : `${name} in every comparison`,
    same.length > 1 && `In ${within.label}: ${outcomes.join("; ")}. `,
    lacking.length > 0 && `It is not in the prior of: ${lacking.join(", ")}.`,
  );
  const lineOf = ({ within: { fit, label } }) => (severalDatasets ? `${fit.question.dataset}: ${label}` : label);
  if ((severalFits || severalDatasets) && distinct(rows.map(lineOf)).length <= MOST_TILES) {
    const tiles = rows.map(row => ({ ...row, label: row.within.fit.name, comparison: lineOf(row) }));
    const source = distinct(fits.map(fit => fit.question.dataset)).join(", ");
    body.append(chart("scores", tiles, { title: `${name} in every comparison and fit`, remark: `Dots: FDR < ${shared.significant}.`, source, hover: hoverOfRow, onClick: open }));
  }
  table(body, [...same, ...rows.filter(row => !isSame(row))], [
    { title: "Comparison", value: lineOf, show: row => noted(linkTo(lineOf(row), placeOfRow(row)), row) },
    severalFits && { title: "Prior and method", value: row => row.within.fit.name },
    numbers("Rank", "rank"),
    ...evidenceColumns(rows),
  ], { search: rows.length > 10 && "Find a comparison", name: `${name} in every comparison` });
}

function showOverlaps({ regulator: { fit, name, overlaps }, within }) {
  const rows = overlaps.map(({ other, shared: n_shared, similarity }) => ({ ...rowOf(other, within), n_shared, similarity }));
  const text = rows.length ? `The ${rows.length} most alike. A change in any of these can look like a change in ${name}.` : "None shares its targets.";
  const body = part(dialog, "overlaps", `What could be mistaken for ${name} in ${within.label}?`, text);
  if (!rows.length) return;
  const columns = [regulatorColumn(fit), sizes("Shared targets", "n_shared"), sizes("Similarity", "similarity"), numbers("Rank", "rank")];
  table(body, rows, [...columns, ...evidenceColumns(rows).slice(0, 2), evidenceColumns(rows).at(-1)], { search: null });
}
