// One question: the menus, the chosen comparison's answer, and the charts across comparisons.

const MOST_FOLDED = 40;

function fillQuestion(article, data) {
  const question = linkedQuestion(data);
  const [choices, chosen, across] = [".choices", ".chosen", ".across"].map(name => article.querySelector(name));
  const menu = (title, entry, names) => {
    const onchange = ({ target }) => go({ [`${question.key}.${entry}`]: target.value });
    const select = element("select", { name: entry, autocomplete: "off", onchange }, ...names.map(name => new Option(name, name)));
    if (names.length > 1) choices.append(element("label", {}, title, select));
    return select;
  };
  const comparisons = menu("Comparison", "comparison", distinct(question.fits.flatMap(fit => fit.comparisons.map(one => one.label))));
  const fits = menu("Prior and method", "fit", question.fits.map(fit => fit.name));
  let shown;
  onAddress(asked => {
    const comparison = chosenIn(question, asked);
    [comparisons.value, fits.value] = [comparison.label, comparison.fit.name];
    if (comparison !== shown) showComparison(chosen, comparison);
    if (comparison.fit !== shown?.fit) showAcross(across, comparison.fit);
    shown = comparison;
  });
}

function showComparison(place, comparison) {
  const { fit, label, found, meaning, sure, behind, worry } = comparison;
  empty(place);
  place.append(element(
    "div",
    { className: "reading" },
    element("p", { className: "found" }, found),
    element("p", {}, [meaning, behind && `It rests on ${behind}.`, sure].filter(Boolean).join(" ")),
    worry && element("p", {}, element("b", {}, "Take care. "), worry),
  ), leadList(comparison));
  for (const other of fit.question.fits) {
    if (fit.noun === "regulator" && other.noun !== "regulator" && labelled(other, label)) showSets(place, labelled(other, label));
  }
  if (fit.noun !== "regulator" && fit.carriers.length) showSets(place, comparison);
  place.append(element("div", { className: "pair" }, ...rankCharts(comparison), ...leadCharts(comparison)));
  if (comparison.own.length) showOwnTranscripts(place, comparison);
  showRanking(place, comparison);
}

function folded(summary, rows, count) {
  const shown = rows.slice(0, MOST_FOLDED);
  const named = row => element("span", {}, regulatorLink(row), row.regulator.oriented && ` ${ARROWS[wayOf(row)]}`, row.silent && " (not expressed)");
  const rest = count > shown.length && `, and ${(count - shown.length).toLocaleString("en")} more`;
  return count > 0 && element("details", {}, element("summary", {}, summary), element("p", {}, ...joined(shown.map(named)), rest));
}

function leadList({ fit, ranking, followers: counts, n_others }) {
  const leads = ranking.filter(row => row.lead).sort((a, b) => a.lead_rank - b.lead_rank);
  const following = grouped(ranking, row => row.explained_by);
  const items = leads.map((row, at) => {
    const own = following.get(row.regulator.name) ?? [], twins = own.filter(each => each.indistinguishable);
    const facts = [known(row.fdr) && `FDR ${number(row.fdr)}`, plural(row.n_targets, "target"), twins.length && "the data cannot tell these apart"];
    const named = each => element("span", {}, regulatorLink(each), each.regulator.oriented && wayOf(each) !== wayOf(row) && ` ${ARROWS[wayOf(each)]}`);
    return element(
      "li",
      {},
      element("b", {}, ...joined([row, ...twins].map(named), " / ")),
      " ",
      change(row),
      " ",
      element("span", { className: "note" }, facts.filter(Boolean).join(", ")),
      folded(`${plural(counts[at], "follower")}, which its targets account for`, own.filter(each => !each.indistinguishable), counts[at]),
    );
  });
  const others = ranking.filter(row => row.called && !row.lead && !row.explained_by);
  const rest = folded(`${plural(n_others, `other ${fit.noun}`)} that ${n_others === 1 ? "passes" : "pass"}, with no lead to follow`, others, n_others);
  return element("div", { className: "leads" }, element("ol", {}, ...items), rest);
}

// A comparison's pathways, with the regulators whose targets carry each.
function showSets(place, comparison) {
  const { fit, label, ranking } = comparison, [main] = fit.question.fits;
  const rows = ranking.filter(row => row.state !== "quiet").sort((a, b) => (a.lead_rank ?? Infinity) - (b.lead_rank ?? Infinity) || 0);
  const carriersOf = row => fit.carriers.filter(each => each.contrast === label && each.pathway === row.regulator.name);
  const carrier = each => element(
    "span",
    { title: each.genes.replaceAll(";", ", ") },
    regulatorLink(rowOf(main.named.get(each.regulator), labelled(main, label))),
    ` ${each.share}% (${plural(each.n_genes, "gene")})`,
  );
  const hasCarriers = main.noun === "regulator";
  const text = rows.length
    ? hasCarriers && `A share is the part of the ${fit.noun}'s change that comes from that regulator's targets (${main.name}). At most three are named.`
    : `No ${fit.noun} stands out.`;
  const body = part(place, "sets", `${capital(fit.noun)}s in ${label} (${fit.name})`, text);
  if (!rows.length) return;
  table(body, rows, [
    regulatorColumn(fit),
    ...evidenceColumns(rows).slice(0, 2),
    hasCarriers && {
      title: "Carried by",
      value: row => carriersOf(row).map(each => each.regulator).join(", "),
      show: row => element("span", {}, ...joined(carriersOf(row).map(carrier))),
      className: "prose",
    },
    evidenceColumns(rows).at(-1),
  ], { pageLength: 5, search: rows.length > 5 && `Find a ${fit.noun}`, name: `${fit.noun}s in ${label} ${fit.title}` });
}

function rankCharts({ fit, label, ranking, left_out }) {
  const about = { source: fit.title, hover: hoverOfRow, onClick: open };
  const bars = ranking.filter(row => known(row.bar)).sort((a, b) => a.bar - b.bar);
  const lines = bars.some(row => known(row.lower)) ? " Lines: 95% intervals." : "";
  const remark = `${bars.length} of ${(ranking.length + left_out).toLocaleString("en")}. Bold: a lead. ›: its follower.${lines}`;
  // The large, uncertain changes of regulators with few targets would squeeze the rest.
  const tested = ranking.filter(row => known(row.p_value) && known(row.rank) && (row.called || known(row.bar) || row.n_targets >= shared.fewTargets));
  const shown = `Coloured: FDR < ${shared.significant}. Most with under ${shared.fewTargets} targets are left out.`;
  return [
    chart("ranks", bars.map(flat).map(row => ({ ...row, label: (row.explained_by ? "› " : "") + row.label })), { ...about, title: `The first ${fit.noun}s in ${label}`, remark }),
    tested.length > 0 && chart("volcano", tested.map(flat), { ...about, title: `Change and evidence in ${label}`, remark: shown }),
  ];
}

// A trait is seen best in its first lead, and a trait of the cells in a heatmap along it.
function leadCharts(comparison) {
  const { fit, label, ranking, traits } = comparison;
  const first = ranking.filter(row => known(row.bar)).sort((a, b) => a.bar - b.bar);
  const along = trajectoryOf(comparison), byRegulator = grouped(along, row => row.regulator);
  if (!along.length) return traits.length ? first.filter(row => row.lead || !row.bar).slice(0, 2).flatMap(sampleCharts).filter(Boolean) : [];
  const shown = distinct([...first, ...ranking].filter(row => byRegulator.has(row.regulator))).slice(0, 25);
  const rows = [...shown.filter(row => row.difference > 0), ...shown.filter(row => row.difference <= 0)].flatMap(row => {
    const own = byRegulator.get(row.regulator), middle = mean(own.map(each => each.activity));
    return own.map(each => ({ ...flat(row), position: each.position, cells: each.cells, activity: each.activity - middle }));
  });
  const heatmap = chart("trajectory", rows, {
    title: `Activity along ${label}`,
    remark: `The first ${shown.length}, each against its own mean.`,
    source: fit.title,
    x: `${comparison.group}, in bins of cells`,
    hover: row => [row.label, `at ${number(row.position)}`, plural(row.cells, "cell")],
    onClick: open,
  });
  heatmap.classList.add("wide");
  return [heatmap];
}

const trajectoryOf = ({ fit, at }) => fit.trajectories.filter(row => row.comparison === at);

function showOwnTranscripts(place, comparison) {
  const { fit, label, own, n_own } = comparison;
  const rows = own.map(name => rowOf(fit.named.get(name), comparison)), isTested = rows.some(row => known(row.own_fdr));
  const which = isTested ? `changed at FDR < ${shared.significant}` : "changed twofold or more, untested";
  const body = part(
    place,
    "own",
    `Whose own transcript changed most in ${label}?`,
    `A second line of evidence, in log2 units, which enters no score. ${n_own > rows.length ? `These are the largest ${rows.length} of the ` : "These are the "}${plural(n_own, "transcript")} that ${which}.`,
  );
  table(body, rows, [
    regulatorColumn(fit, regulatorLink),
    sizes("Change", "own_change"),
    { title: "Its targets", value: agreement, className: "prose" },
    isTested && numbers("Own FDR", "own_fdr"),
    numbers("Rank by targets", "rank"),
  ], { search: null });
}

function showRanking(place, comparison) {
  const { fit, label, ranking, left_out } = comparison;
  const present = new Set(ranking.map(row => row.regulator));
  const absent = fit.regulators.filter(regulator => !present.has(regulator)).map(regulator => ({ regulator, within: comparison }));
  const body = part(
    place,
    "ranking",
    `Every ${fit.noun} in ${label}`,
    "Change is the difference in activity. Score is the strength of the evidence, and sets the rank. ",
    "Of those at or below an FDR, about that share are false. ",
    left_out > 0 && element("b", {}, `To stay small, this page leaves out the numbers of the weakest ${left_out.toLocaleString("en")}. `),
    fit.file && element("span", {}, "In the results folder: ", element("code", {}, fit.file)),
  );
  const columns = [numbers("Rank", "rank"), regulatorColumn(fit), ...evidenceColumns(ranking)];
  table(body, [...ranking, ...absent], columns, { search: `Find a ${fit.noun}`, name: `${label} ${fit.title}` });
}

function showAcross(place, fit) {
  empty(place);
  if (fit.comparisons.length < 2) return;
  const body = part(place, "all", `All ${plural(fit.comparisons.length, "comparison")} (${fit.name})`);
  const about = { source: fit.title, hover: hoverOfRow, onClick: open };
  const isTested = fit.comparisons.some(one => known(one.n_called));
  if (fit.shape === "time") {
    body.className = "pair";
    for (const [series, own] of grouped(fit.comparisons, one => one.series)) {
      const first = fit.leading.slice(0, 6);
      const rows = first.flatMap(each => each.ranking.filter(row => own.includes(row.within)));
      const remark = isTested && `Filled: FDR < ${shared.significant}.`;
      const lines = rows.map(row => ({ ...flat(row), line: row.regulator.label, lower: null }));
      body.append(chart("course", lines, { ...about, title: `The first ${first.length} ${fit.noun}s over time${series && `: ${series}`}`, remark }));
    }
  } else {
    const first = fit.leading.slice(0, Math.max(8, Math.floor((place.clientWidth - 300) / 20)));
    const rows = first.flatMap(each => fit.comparisons.map(one => flat(rowOf(each, one))));
    const remark = isTested && `Dots: FDR < ${shared.significant}.`;
    body.className = "tall";
    body.append(chart("scores", rows, { ...about, title: `The first ${plural(first.length, fit.noun)} in every comparison`, remark }));
  }
  if (fit.course.length) showCourse(place, fit);
}

function showCourse(place, fit) {
  const seriesOf = row => [row.cell_type, row.contrast].filter(Boolean).join(": ");
  const times = grouped(fit.comparisons, seriesOf);
  const atPeak = row => rowOf(row.regulator, times.get(seriesOf(row))?.find(one => one.time === row.peak_time) ?? fit.comparisons[0]);
  const notes = row => [row.lead && "leads at some time", row.n_targets < shared.fewTargets && "few targets", atPeak(row).silent && "not expressed"].filter(Boolean).join("; ");
  const body = part(
    place,
    "course",
    `When does each ${fit.noun} change? (${fit.name})`,
    `The leads come first, and those with under ${shared.fewTargets} targets last. The FDR is of one test over all times. `,
    `First is the earliest time that passes at FDR < ${shared.significant}, and peak that of the largest change.`,
  );
  const standing = row => (row.lead ? 0 : row.n_targets < shared.fewTargets ? 2 : 1);
  table(body, [...fit.course].sort((a, b) => standing(a) - standing(b)), [
    times.size > 1 && { title: "Contrast", value: seriesOf },
    regulatorColumn(fit, row => element("div", {}, regulatorLink(atPeak(row)), element("div", { className: "narrow note" }, notes(row)))),
    numbers("First (h)", "first_time"),
    numbers("Peak (h)", "peak_time"),
    sizes("Change at the peak", "difference"),
    numbers("FDR", "fdr"),
    sizes("Targets", "n_targets"),
    { title: "Notes", value: notes, searchable: false, className: "remark" },
  ], { search: `Find a ${fit.noun}`, name: `time course ${fit.title}` });
}
