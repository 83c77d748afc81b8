// The first screen: scores, failures, breakdowns, cost and settings.

const METRIC_MEANINGS = {
  sr: "Ended in the goal zone",
  spl: "Success, weighted by path length",
  osr: "Was in the goal zone at some point",
  ne: "Distance left to the goal",
  ndtw: "How closely it kept to the route",
  sdtw: "Success, weighted by nDTW",
  cls: "How much of the route it covered",
};
// The benchmark's own metrics come first.
const TILES = report.tiles;
const metricNamed = (name) => report.metrics.find((metric) => metric.name === name);

const listLink = (filters, text) => el("a", { href: address({ view: "episodes", ...filters }) }, text);
const span = (interval) => `${decimal(interval[0])} to ${decimal(interval[1])}`;

function overviewView() {
  const cost = !report.header.is_predictions && costCard();
  if (!report.scored) return [notices(), el("div.columns", {}, cost, settingsCard())];
  const others = report.metrics.filter(({ name }) => !TILES.includes(name));
  const byBuilding = breakdownCard("By building", "Building", report.buildings, "building");
  const byLength = breakdownCard("By path length", "Reference moves", report.lengths, "length");
  return [
    notices(),
    el("div.tiles", {}, TILES.map(metricTile)),
    el(
      "div.columns",
      {},
      el("div.stack", {}, failuresCard(), byBuilding),
      el("div.stack", {}, otherMetricsCard(others), byLength, cost),
    ),
    settingsCard(),
  ];
}

function notices() {
  const { header, rows, ends, scored } = report;
  const notice = (...content) => el("p.notice", {}, content);
  return [
    header.notices.map((text) => notice(text)),
    header.caveat && notice(header.caveat),
    rows.length < header.expected &&
      notice(`Only ${count(rows.length)} of ${plural(header.expected, "episode")} are here.`),
    ends.error > 0 &&
      notice(listLink({ show: "error" }, plural(ends.error, "episode")), " ended in an error. Errors are not scored; the run's command retries them."),
    !scored && rows.length > (ends.error ?? 0) &&
      notice("These episodes have no goal, so there are no scores. ", listLink({}, "See the walks.")),
  ];
}

function metricTile(name) {
  const { title, mean, interval } = metricNamed(name);
  const isRate = name !== "ne";
  return el(
    "section.card.tile",
    { "data-metric": name },
    el("h2", {}, title),
    el("p.figure", {}, decimal(mean, isRate ? 1 : 2), isRate && el("small", {}, "%")),
    el("p.note", {}, interval ? `95% interval ${span(interval)}` : "One path gives no interval"),
    el("p.meaning", {}, METRIC_MEANINGS[name]),
  );
}

function failuresCard() {
  const total = report.rows.filter((row) => row.succeeded === false).length;
  if (!total) return card("Why it failed", el("p.empty", {}, "No scored episode failed."));
  const kinds = report.failures.toSorted((a, b) => b.count - a.count);
  const absent = kinds.filter((kind) => !kind.count).map((kind) => kind.title.toLowerCase());
  return card(
    ["Why it failed", el("span.aside", {}, listLink({ show: "failed" }, plural(total, "failure")))],
    table(
      ["Kind", "Episodes.number", "Of failures.number", ".chart"],
      kinds.filter((kind) => kind.count).map((kind) => [
        [listLink({ show: kind.name }, kind.title), el("p.note", {}, kind.meaning)],
        count(kind.count),
        `${decimal((100 * kind.count) / total, 0)}%`,
        bar((100 * kind.count) / total, null, "bad"),
      ]),
    ),
    el("p.note.foot", {}, "An episode can fail in several ways, so the kinds overlap.", absent.length > 0 && ` None of: ${absent.join(", ")}.`),
  );
}

function otherMetricsCard(metrics) {
  return card(
    ["More metrics", el("span.aside", {}, `${plural(report.scored, "episode")} scored`)],
    table(
      ["Metric", "Mean.number", "95% interval.number"],
      metrics.map(({ title, mean, interval }) => [title, decimal(mean, 2), interval ? span(interval) : "–"]),
    ),
    el("p.note.foot", {}, "Intervals treat the instructions of one path as one sample."),
  );
}

function breakdownCard(title, heading, groups, filter) {
  const [first, second] = TILES.map(metricNamed);
  return card(
    title,
    table(
      [heading, "Episodes.number", `${first.title}.number`, ".chart", `${second.title}.number`, `NE (${report.unit}).number.wide`],
      groups.map(({ key, episodes, interval, ...means }) => [
        listLink({ [filter]: key }, String(key)),
        count(episodes),
        el("span", { title: interval && `95% interval ${span(interval)}` }, decimal(means[first.name])),
        bar(means[first.name], interval),
        decimal(means[second.name]),
        decimal(means.ne, 2),
      ]),
    ),
    el("p.note.foot", {}, `Bars are ${first.title}, and whiskers its 95% interval.`),
  );
}

function costCard() {
  const { usage, seconds, ends, rows, header } = report;
  const amount = (number) => (number >= 100 || Number.isInteger(number) ? count(number) : decimal(number, 2));
  const line = (name, total) => [name, amount(total), amount(total / (rows.length || 1))];
  const tokens = [
    line("… answered by the reply cache", report.cached_calls),
    line("Prompt tokens", usage.prompt_tokens),
    line("… in a reused prefix", usage.prefix_tokens),
    line("Tokens written", usage.completion_tokens),
  ];
  const dollars = (cost) => `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
  const uncached = header.full_cost > header.cost ? ` Without the reply cache it would cost ${dollars(header.full_cost)}.` : "";
  const price = header.cost == null ? "The model's price is not known." : `It cost ${dollars(header.cost)}.${uncached}`;
  const endings = Object.entries(ends).map(([end, number]) => `${count(number)} ${end.replace("_", " ")}`);
  return card(
    "Cost",
    table(
      ["", "In all.number", "Per episode.number"],
      [
        line("Model calls", usage.calls),
        ...(usage.calls ? tokens : []),
        line("Seconds", seconds),
      ],
    ),
    el(
      "p.note.foot",
      {},
      price,
      usage.uncounted_calls > 0 && ` ${plural(usage.uncounted_calls, "call")} reported no tokens.`,
      endings.length > 0 && ` Ended: ${endings.join(", ")}.`,
    ),
  );
}

function settingsCard() {
  const settings = Object.entries(report.header.settings);
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return settings.length > 0 &&
    card("Settings", el("dl.settings", {}, settings.map(([name, value]) => fact(name, shown(value)))));
}
