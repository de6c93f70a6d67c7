// The data of each question: its fits, and their comparisons, regulators and ranked rows.

const allQuestions = [];

// The packed tables number their regulators and comparisons. Here they refer to each other.
function linkedFit(data, question) {
  const fit = { ...data, question, samples: records(data.samples), carriers: records(data.carriers) };
  fit.regulators = records(data.regulators).map((regulator, at) => ({ ...regulator, at, fit, ranking: [], overlaps: [] }));
  fit.named = new Map(fit.regulators.map(regulator => [regulator.name, regulator]));
  fit.comparisons = records(data.comparisons).map((comparison, at) => ({ ...comparison, at, fit, ranking: [], traits: [] }));
  fit.leading = data.leading.map(at => fit.regulators[at]);
  const rowsOf = name => records(data[name]).map(row => Object.assign(row, { regulator: fit.regulators[row.regulator] }));
  for (const row of rowsOf("ranking")) {
    row.within = fit.comparisons[row.comparison];
    row.within.ranking.push(row);
    row.regulator.ranking.push(row);
  }
  for (const row of rowsOf("overlaps")) row.regulator.overlaps.push({ ...row, other: fit.regulators[row.other] });
  for (const row of records(data.traits)) fit.comparisons[row.comparison].traits.push(row);
  return Object.assign(fit, { course: rowsOf("time_course"), trajectories: rowsOf("trajectories") });
}

function linkedQuestion(data) {
  const question = { ...data };
  question.fits = data.fits.map(fit => linkedFit(fit, question));
  allQuestions.push(question);
  return question;
}

const labelled = (fit, label) => fit.comparisons.find(one => one.label === label);

// The comparison, in one of the question's fits, that an address asks for.
function chosenIn(question, asked) {
  const label = asked.get(`${question.key}.comparison`) ?? question.first;
  const wanted = question.fits.find(fit => fit.name === asked.get(`${question.key}.fit`)) ?? question.fits[0];
  const fit = [wanted, ...question.fits].find(each => labelled(each, label));
  return fit ? labelled(fit, label) : labelled(wanted, question.first) ?? wanted.comparisons[0];
}

function placeOfComparison({ fit, label }) {
  const { key, fits } = fit.question;
  return { [`${key}.comparison`]: label, ...(fits.length > 1 && { [`${key}.fit`]: fit.name }) };
}

// A regulator's view has an address of its own, so that opening it leaves the page below as it is.
const placeOfRow = ({ regulator, within }) => (
  { regulator: regulator.name, in: within.fit.question.key, fit: within.fit.name, comparison: within.label }
);
const open = row => go(placeOfRow(row));
const withSymbol = (name, symbol) => (symbol ? `${name} (${symbol})` : name);
const regulatorLink = row => linkTo(withSymbol(row.regulator.label, row.regulator.symbol), placeOfRow(row));

// A regulator's row in a comparison. One without a result there has no numbers.
const rowOf = (regulator, within) => regulator.ranking.find(row => row.within === within) ?? { regulator, within };

// A row with the columns that the charts name.
const flat = row => ({ ...row, label: row.regulator.label, comparison: row.within.label, time: row.within.time });

function whyAbsent({ regulator, within }) {
  if (!regulator.fitted) return regulator.note;
  if (within.left_out) return "not among the rows that this page holds";
  return within.cell_type ? `no measured target in ${within.cell_type}` : "no result in this comparison";
}

function remarks(row) {
  const { regulator, explained_by, n_targets } = row;
  if (!known(n_targets)) return whyAbsent(row);
  return [
    row.lead && "lead",
    explained_by && `${row.indistinguishable ? "cannot be told from" : "follows"} ${explained_by}`,
    !regulator.determined && "not determined by the data",
    !regulator.oriented && "direction unknown",
    row.silent && "not expressed",
    n_targets < shared.fewTargets && "few targets",
  ].filter(Boolean).join("; ");
}

const wayOf = row => (!row.regulator.oriented ? "unknown" : row.difference > 0 ? "up" : "down");
const ARROWS = { up: "▲", down: "▼", unknown: "±" };

function change(row) {
  const counts = known(row.state) && row.state !== "quiet";
  return element("span", { className: counts ? wayOf(row) : "" }, counts && `${ARROWS[wayOf(row)]} `, number(row.difference));
}

const hoverOfRow = row => [row.regulator.label, row.within.label, `change ${number(row.difference)}`, known(row.fdr) ? `FDR ${number(row.fdr)}` : ""];

const numbers = (title, key, more) => ({ title, numeric: true, searchable: false, value: row => row[key], ...more });
const sizes = (title, key, more) => numbers(title, key, { descending: true, ...more });

// On a narrow screen a row's notes stand under its name.
const noted = (name, row) => element("div", {}, name, element("div", { className: "narrow note" }, remarks(row)));

const regulatorColumn = (fit, show = row => noted(regulatorLink(row), row)) => (
  { title: capital(fit.noun), value: row => withSymbol(row.regulator.name, row.regulator.symbol), show }
);

function evidenceColumns(rows) {
  const has = key => rows.some(row => known(row[key]));
  return [
    sizes("Change", "difference", { show: change }),
    has("fdr") && numbers("FDR", "fdr"),
    sizes("Score", "score"),
    sizes("Targets", "n_targets"),
    has("own_change") && sizes("Own transcript", "own_change"),
    has("own_fdr") && numbers("Own FDR", "own_fdr"),
    { title: "Notes", value: remarks, searchable: false, className: "remark" },
  ];
}

// Whether the targets bear out the change in a regulator's own transcript.
function agreement(row) {
  if (!known(row.rank) || !row.regulator.oriented) return "cannot tell";
  const same = row.score * row.own_change > 0;
  if (row.state !== "quiet") return same ? "agree" : "moved the other way";
  return row.score ? `no clear change (lean ${same ? "the same" : "the other"} way)` : "no clear change";
}

// Add a heading, and perhaps a note, and return the place under them.
function part(place, className, heading, ...text) {
  const body = element("div");
  place.append(element("section", { className }, element("h3", {}, heading), text.some(Boolean) && note(...text), body));
  return body;
}
