// The comparison page: the tables, the breakdowns, and each flipped episode's two walks.

const FLIPS_AT_ONCE = 10;

const signed = (number) => `${number < 0 ? "−" : "+"}${decimal(Math.abs(number))}`;
const runName = ({ name, marks }) => [el("strong", {}, name), " ", el("span.badges", {}, markBadges(marks))];
const scrolling = (content) => el("div.scrolling", { tabindex: 0 }, content);

function tableCard({ title, columns, rows, notes }) {
  const headings = columns.map((column) => column.title + (column.is_number ? ".number" : ".unbroken"));
  const line = ({ cells: [name, ...others], marks }) => [[name, " ", el("span.badges", {}, markBadges(marks))], ...others];
  return card(title, scrolling(table(headings, rows.map(line))), notes.map((note) => el("p.note.foot", {}, note)));
}

function breakdownCard({ by, title, note, groups }) {
  const change = ({ mean, interval, within_noise }) => {
    const isBetter = mean > 0 === (by !== "failure");
    const text = `${signed(mean)}${interval ? ` [${interval.map(signed).join(", ")}]` : ""}`;
    return within_noise ? el("span.note", {}, text) : el(`span.badge.${isBetter ? "good" : "bad"}`, {}, text);
  };
  const lines = groups.flatMap((group) =>
    group.runs.map(({ mean, interval, count: episodes, difference }, number) => [
      number === 0 && el("strong", {}, group.title),
      report.runs[number].name,
      episodes == null ? count(group.episodes) : decimal(episodes, Number.isInteger(episodes) ? 0 : 1),
      [decimal(mean), interval && el("span.note", {}, ` [${interval.map((end) => decimal(end)).join(", ")}]`)],
      bar(mean, interval, number ? "" : "plain"),
      difference && change(difference),
    ]),
  );
  const grid = table([".unbroken", "Run.unbroken", "Episodes.number", "%.number", ".chart.wide", "Change.number"], lines);
  grid.querySelectorAll("tbody tr").forEach((row, number) => row.classList.toggle("continued", number % report.runs.length > 0));
  const section = card(title, scrolling(grid), el("p.note.foot", {}, note, report.runs.length > 1 && " A coloured change is more than noise."));
  section.dataset.by = by;
  return section;
}

/** Both walks are framed alike, with a map for each floor that either of them or the route is on. */
async function flipCard(flip) {
  const plan = await planOf(flip.building);
  const everywhere = [...flip.reference, ...flip.walks.flatMap(({ path }) => path)].filter((name) => Object.hasOwn(plan.places, name));
  const floors = [...new Set(everywhere.map((name) => plan.places[name].floor))];
  const side = ({ path, sr, failures, ne, tl }, run) => {
    const steps = pairs(path).map(([viewpoint, next]) => ({ viewpoint, heading: flip.heading, choice: next, route: [next] }));
    const walk = walkIn(plan, { ...flip, path, steps });
    const failure = ({ title, meaning }) => el("span.badge.bad", { title: meaning }, `✕ ${title}`);
    return el(
      "figure.side-by-side",
      {},
      el(
        "figcaption",
        {},
        el("p", {}, runName(run), run.seeds > 1 && el("span.note", {}, " The first seed is shown.")),
        el("p.badges", {}, sr ? el("span.badge.good", {}, "✓ Success") : failures.map((kind) => failure(report.failures[kind]))),
        el("dl.facts", {}, fact("NE", `${decimal(ne)} ${report.unit}`), fact("TL", `${decimal(tl)} ${report.unit}`)),
      ),
      floors.map((floor) => el("div", {}, floors.length > 1 && el("h3", {}, floorTitle(plan, floor)), wholeWalkMap(walk, floor, everywhere))),
    );
  };
  const runs = [report.runs[0], report.runs[flip.run]];
  return el(
    "article.card.flip",
    {},
    el(
      "div.episode-heading",
      {},
      el("h3", {}, `Episode ${flip.id}`),
      el(`span.badge.${flip.change === "gained" ? "good" : "bad"}`, {}, `${runs[1].name} ${flip.change} it`),
      el("span.note", {}, flip.building),
    ),
    el("p.instruction", {}, flip.instruction),
    el("div.pair", { style: `--rows:${floors.length + 1}` }, flip.walks.map((walk, number) => side(walk, runs[number]))),
    wholeWalkLegend(plan, flip),
  );
}

function flipsSection() {
  const query = currentQuery();
  const [list, tally] = [el("div.stack"), el("span.note", { role: "status" })];
  const more = el("button.more", { click: () => showMore() });
  let [matching, begun] = [[], 0];

  async function showMore() {
    const [asked, next] = [matching, matching.slice(begun, (begun += FLIPS_AT_ONCE))];
    more.hidden = begun >= matching.length;
    more.textContent = `Show more of the other ${count(matching.length - begun)}`;
    const cards = await Promise.all(next.map(flipCard));
    if (asked === matching) list.append(...cards);
  }

  function change(changes) {
    remember(Object.assign(query, changes));
    const words = (query.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    matching = report.flips.filter(
      (flip) =>
        (!query.run || flip.run === Number(query.run)) &&
        (!query.change || flip.change === query.change) &&
        (!query.failure || flip.walks.some(({ failures }) => failures.includes(query.failure))) &&
        words.every((word) => `${flip.id} ${flip.building} ${flip.instruction}`.toLowerCase().includes(word)),
    );
    begun = 0;
    tally.textContent = `${count(matching.length)} of ${plural(report.flips.length, "episode")}`;
    replace(list, !matching.length && el("p.empty", {}, report.flips.length ? "No episode matches." : "No episode flipped."));
    showMore();
  }

  change({});
  const kinds = Object.entries(report.failures).filter(([kind]) => report.flips.some(({ walks }) => walks.some(({ failures }) => failures.includes(kind))));
  return el(
    "section.stack.flips",
    {},
    el("h2", {}, "Flipped episodes ", el("span.note", {}, "succeeded in one run and failed in the other")),
    el(
      "div.filters",
      {},
      el("input", { type: "search", "aria-label": "Search", placeholder: "Search instructions, ids and buildings", value: query.q, input: ({ target }) => change({ q: target.value }) }),
      report.runs.length > 2 && menu("run", "Run", report.runs.map(({ name }, number) => (number ? [number, name] : ["", "Every run"])), query, change),
      menu("change", "Change", [["", "Gained and lost"], ["gained", "Gained"], ["lost", "Lost"]], query, change),
      menu("failure", "Failure", [["", "Any failure"], ...kinds.map(([kind, { title }]) => [kind, title])], query, change),
      tally,
    ),
    list,
    more,
  );
}

function showComparison() {
  const flips = report.runs.length > 1 && flipsSection();
  const [baseline, ...others] = report.runs.map(({ name }) => name);
  const jump = flips && el("button.jump", { click: () => flips.scrollIntoView() }, `${count(report.flips.length)} flipped ↓`);
  drawTop(others.length ? `${others.join(", ")} against ${baseline}` : baseline, report.title, [], jump);
  const [byFailure, byBuilding, byLength] = report.breakdowns.map(breakdownCard);
  replace(
    document.getElementById("view"),
    report.notices.map((text) => el("p.notice", {}, text)),
    tableCard(report.summary),
    el("div.columns.tops", {}, el("div.stack", {}, report.differences.map(tableCard), byFailure), el("div.stack", {}, byLength, byBuilding)),
    flips,
  );
}

addEventListener("hashchange", showComparison);
showComparison();
