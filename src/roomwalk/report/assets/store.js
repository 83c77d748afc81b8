// The run's episodes: how each came out, and its record.

const FAILURES = Object.fromEntries(report.failures.map((kind) => [kind.name, kind]));
const RESULTS = {
  success: { title: "Success", sign: "✓", tone: "good" },
  failed: { title: "Failed", sign: "✕", tone: "bad" },
  error: { title: "Error", sign: "!", tone: "warn", meaning: "The machinery failed, so this episode is not scored." },
  unscored: { title: "No goal to score", sign: "○", tone: "plain" },
  ...Object.fromEntries(report.failures.map((kind) => [kind.name, { ...kind, sign: "✕", tone: "bad" }])),
};
// With no goal, these ends are answers and no failures.
const DECLINED = ["not_found", "unsure", "not_understood"];

/** A failure has every kind that applies. Any other episode has one result. */
function resultsOf({ succeeded, failures, end }) {
  if (succeeded != null) return succeeded ? ["success"] : failures.length ? failures : ["failed"];
  return [end === "error" || DECLINED.includes(end) ? end : "unscored"];
}

for (const row of report.rows) row.result = (row.results = resultsOf(row))[0];
report.rows.sort((a, b) => naturally(a.id, b.id));

function resultBadges({ results, succeeded, end }) {
  const isAnswer = succeeded == null && DECLINED.includes(end);
  const badge = ({ title, sign, tone, meaning }) =>
    el(`span.badge.${isAnswer ? "warn" : tone}`, { title: meaning }, `${isAnswer ? "?" : sign} ${title}`);
  return el("span.badges", {}, results.map((name) => badge(RESULTS[name])));
}

async function loadEpisode(row) {
  const [number, position] = row.pack;
  const [pack, plan] = await Promise.all([block(`pack-${number}`), planOf(row.building)]);
  const episode = {
    ...walkIn(plan, pack.episodes[position]),
    row,
    text: (numbers) => (numbers ?? []).map((line) => pack.lines[line]).join("\n"),
  };
  return { ...episode, mistakes: mistakesOf(episode) };
}
