// A link set: one search finds an entity of either side, with its known links and its candidates.
// Side 0 has the rows, such as lncRNAs, and side 1 the columns, such as diseases.

views.links = (place, data, key) => {
  const ENDS = ["row", "column"], OTHER_MATCHES = 8, SYNONYMS_SHOWN = 6, PAPERS_SHOWN = 5;
  const nouns = data.sides.map(side => side.noun), screens = new Set(data.screens);
  const wordsOf = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const heading = text => (/[A-Z]/.test(text) ? text : capital(text));
  const article = noun => `${/^([aeiou]|lncRNA|miRNA)/.test(noun) ? "an" : "a"} ${noun}`;

  const links = records(data.links);
  const linksOf = ENDS.map(end => grouped(links, link => link[end]));
  const linkAt = new Map(links.map(link => [`${link.row} ${link.column}`, link]));
  const studies = link => link.papers.filter(paper => !screens.has(paper)).length;
  const kin = records({ narrower: data.broader[0] ?? [], broader: data.broader[1] });
  const above = grouped(kin, pair => pair.narrower), below = grouped(kin, pair => pair.broader);
  const entities = data.sides.flatMap(({ names, aliases }, side) => names.map((name, at) => {
    const spellings = [name, ...aliases[at]].map(text => ({ text, words: wordsOf(text) }));
    return { side, at, name, spellings, size: linksOf[side].get(at)?.length ?? 0 };
  }));

  const nameOf = (side, at) => data.sides[side].names[at];
  const linkToEntity = (side, at) => linkTo(nameOf(side, at), { [key]: nameOf(side, at), [`${key}.pick`]: `${side}.${at}` });

  // A whole name comes before a synonym, and that before words that begin alike. Then the best known.
  function search(query) {
    const words = wordsOf(query), whole = words.join(""), typed = query.toLowerCase();
    const grade = ({ text, words: own }, at) => {
      if (text.toLowerCase() === typed) return at ? 1 : 0;
      if (!whole) return Infinity;
      if (own.join("") === whole) return at ? 3 : 2;
      if (words.every(word => own.some(each => each.startsWith(word)))) return 4;
      return own.join("").includes(whole) ? 5 : Infinity;
    };
    return entities.flatMap(entity => {
      const grades = entity.spellings.map(grade), best = Math.min(...grades);
      return best < Infinity ? [{ ...entity, grade: best, by: entity.spellings[grades.indexOf(best)].text }] : [];
    }).sort((a, b) => a.grade - b.grade || b.size - a.size);
  }

  function papers(list, most = Infinity) {
    const shown = list.slice(0, most).map(paper => element("span", { className: "paper" }, references(paper), screens.has(paper) && " (a screen)"));
    const made = element("span", {}, ...joined(shown, " "));
    const more = button(`and ${list.length - most} more`, () => made.replaceWith(papers(list)));
    if (list.length > most) made.append(" ", more);
    return made;
  }

  function reason({ row, column, rows, columns, row_kind, column_kind, kin }) {
    const cited = (side, at) => {
      const [paper] = linkAt.get(side ? `${row} ${at}` : `${at} ${column}`).papers;
      return element("span", {}, linkToEntity(side, at), ...(paper ? [" [", papers([paper]), "]"] : []));
    };
    const line = (opening, side, neighbours, kind) => neighbours.length && element("div", {},
      opening, ...joined(neighbours.map(at => cited(side, at)), " and "), kind ? `, similar by ${data.kinds[kind]}. ` : ". ");
    const lines = [
      line(`Already known for the broader ${nouns[1]} `, 1, kin < 0 ? [] : [kin]),
      line(`${nameOf(0, row)} is linked to `, 1, columns, column_kind),
      line(`${heading(nameOf(1, column))} is linked to `, 0, rows, row_kind),
    ].filter(Boolean);
    const counts = [row, column].map((at, side) => `${linksOf[side].get(at)?.length ?? 0} for ${nameOf(side, at)}`);
    return element("div", {}, ...lines, !rows.length && !columns.length && `No close neighbour points to it. Known links: ${counts.join(", ")}.`);
  }

  const pairAt = (pairs, at) => ({
    ...Object.fromEntries(Object.entries(pairs).map(([name, values]) => [name, values[at]])),
    ...Object.fromEntries(["rows", "columns"].map(name => [name, pairs[name].map(values => values[at]).filter(each => each >= 0)])),
  });

  function candidates(pairs, positions, sides, name) {
    if (!positions.length) return [element("p", {}, "There is no candidate.")];
    const holder = element("div", { className: "candidates" });
    const rows = positions.map((at, place) => ({ ...pairAt(pairs, at), place: place + 1 }));
    const columns = [
      { title: "#", numeric: true, value: pair => pair.place },
      ...sides.map(side => ({
        title: heading(nouns[side]), className: "name",
        value: pair => nameOf(side, pair[ENDS[side]]), show: pair => linkToEntity(side, pair[ENDS[side]]),
      })),
      pairs.percent && {
        title: "Chance", numeric: true, descending: true, className: "chance",
        value: pair => pair.percent / 100, show: ({ percent }) => (percent < 1 ? "<1%" : percent > 99 ? ">99%" : `${percent}%`),
      },
      { title: "Why: known links of neighbours", className: "why", value: pair => reason(pair).textContent, show: reason },
    ];
    const remarks = [
      pairs.percent && "Chance is that of being published, not of being true.",
      links.some(link => link.papers.length) && "The papers in a reason are about the neighbours. None reports the candidate.",
    ];
    table(holder, rows, columns, { search: "", pageLength: sides.length > 1 ? 10 : 20, name });
    return [note(...joined(remarks.filter(Boolean), " "), " ", linkTo("How far can I trust them?", { at: trust.id })), holder];
  }

  // A column's known links include those of its narrower columns, which are no candidates either.
  function knownLinks({ side, at, name }) {
    const other = 1 - side, bySupport = (a, b) => studies(b) - studies(a);
    const own = [...(linksOf[side].get(at) ?? [])].sort(bySupport), seen = new Set(own.map(link => link.row));
    const narrower = side ? (below.get(at) ?? []).flatMap(pair => linksOf[1].get(pair.narrower) ?? []) : [];
    const implied = narrower.sort(bySupport).filter(link => !seen.has(link.row) && seen.add(link.row));
    const more = implied.length ? `, and ${implied.length.toLocaleString("en")} more through a narrower ${nouns[1]}` : "";
    const holder = element("div", { className: "known" }), rows = [...own, ...implied];
    const through = link => (link[ENDS[side]] === at ? "" : ` through ${nameOf(1, link.column)}`);
    const columns = [
      {
        title: heading(nouns[other]), className: "partner", value: link => nameOf(other, link[ENDS[other]]) + through(link),
        show: link => element("span", {}, linkToEntity(other, link[ENDS[other]]), element("span", { className: "note" }, through(link))),
      },
      rows.some(link => link.papers.length) && { title: "Papers that report the link", value: link => link.papers.join(";"), show: link => papers(link.papers, PAPERS_SHOWN) },
    ];
    if (rows.length) table(holder, rows, columns, { search: "", name: `${name} known` });
    return [element("h4", {}, `Known: ${plural(own.length, nouns[other])}${more}`), holder];
  }

  function family(at) {
    const line = (title, pairs = [], end) => {
      const sorted = pairs.map(pair => pair[end]).sort((a, b) => (linksOf[1].get(b)?.length ?? 0) - (linksOf[1].get(a)?.length ?? 0));
      const rest = sorted.length > OTHER_MATCHES && ` and ${sorted.length - OTHER_MATCHES} more`;
      return pairs.length ? [note(title, ...joined(sorted.slice(0, OTHER_MATCHES).map(each => linkToEntity(1, each))), rest)] : [];
    };
    return [...line("Broader: ", above.get(at), "broader"), ...line("Narrower: ", below.get(at), "narrower")];
  }

  function entityParts(entity) {
    const { side, at, name, by } = entity, { candidates: pairs, aliases, left_out } = data.sides[side];
    const positions = pairs[ENDS[side]].flatMap((owner, place) => (owner === at ? [place] : []));
    const synonyms = distinct([by, ...aliases[at]]).filter(text => text !== name);
    return [
      element("h4", { className: "entity" }, name, " ", element("span", { className: "note" }, nouns[side])),
      synonyms.length && note("Also called ", synonyms.slice(0, SYNONYMS_SHOWN).join("; "), synonyms.length > SYNONYMS_SHOWN && "; …"),
      ...(side ? family(at) : []),
      ...knownLinks(entity),
      ...(left_out.includes(at)
        ? [element("p", { className: "alert" }, `The page has room only for the candidates of better-studied ${nouns[side]}s. These are in candidates_by_${ENDS[side]}.tsv.`)]
        : [element("h4", {}, `Proposed: ${plural(positions.length, nouns[1 - side])}`), ...candidates(pairs, positions, [1 - side], `${name} candidates`)]),
    ];
  }

  function answer(query, pick) {
    if (!query) {
      const positions = data.best.row.map((_, at) => at);
      return [element("h4", {}, `The best ${plural(positions.length, "new pair")}`), ...candidates(data.best, positions, [0, 1], "best new pairs")];
    }
    const matches = search(query), chosen = matches.find(({ side, at }) => `${side}.${at}` === pick) ?? matches[0];
    if (!chosen) return [element("p", { className: "alert" }, `No ${nouns[0]} or ${nouns[1]} of this set is called “${query}”.`)];
    const others = matches.filter(match => match !== chosen), more = others.length - OTHER_MATCHES;
    return [
      chosen.grade > 3 && element("p", { className: "alert" }, `Nothing is called exactly “${query}”. This is the best-known match.`),
      others.length && element("p", { className: "note others" }, "Other matches: ",
        ...joined(others.slice(0, OTHER_MATCHES).map(({ side, at }) => linkToEntity(side, at))), more > 0 && ` and ${more.toLocaleString("en")} more`),
      ...entityParts(chosen),
    ];
  }

  const [holder, shown, trust] = ["search", "answer", "trust"].map(part => place.querySelector(`.link-${part}`));
  const placeholder = `Find ${article(nouns[0])} or ${article(nouns[1])}`;
  const box = element("input", { type: "search", placeholder, ariaLabel: placeholder, spellcheck: false });
  // One search is one step for Back, however many keys it took.
  let isTyping = false, drawn;
  box.oninput = () => {
    go({ [key]: box.value || null, [`${key}.pick`]: null }, { replace: isTyping });
    isTyping = true;
  };
  trust.id = `${key}.trust`;
  holder.append(box);
  onAddress(address => {
    const query = address.get(key) ?? "", pick = address.get(`${key}.pick`), state = JSON.stringify([query.trim(), pick]);
    if (box.value !== query) [box.value, isTyping] = [query, false];
    if (state === drawn) return;
    empty(shown);
    shown.append(...answer(query.trim(), pick).filter(Boolean));
    if (pick) isTyping = false;
    if (drawn && pick) place.closest("figure").scrollIntoView();
    drawn = state;
  });
};
