// The page's data: gzipped blocks in the document, unpacked when they are first needed.

const KEPT_BLOCKS = 8;
const blocks = new Map();

// No prototype, so that a viewpoint called "constructor" is a name like any other.
const bare = (_, value) =>
  value?.constructor === Object ? Object.setPrototypeOf(value, null) : value;
const NOTHING = Object.create(null);

async function unpack(name) {
  const packed = atob(document.getElementById(name).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return JSON.parse(await new Response(stream).text());
}

function block(name) {
  if (!blocks.has(name)) blocks.set(name, unpack(name));
  if (blocks.size > KEPT_BLOCKS) blocks.delete(blocks.keys().next().value);
  return blocks.get(name);
}

const report = await unpack("index");
const naturally = new Intl.Collator("en", { numeric: true }).compare;
report.rows.sort((a, b) => naturally(a.id, b.id));

const RESULTS = {
  success: { title: "Success", sign: "✓", tone: "good" },
  error: { title: "Error", sign: "!", tone: "warn", meaning: "The machinery failed, so this episode is not scored." },
  unscored: { title: "No goal to score", sign: "○", tone: "plain" },
  ...Object.fromEntries(report.failures.map((kind) => [kind.name, { ...kind, sign: "✕", tone: "bad" }])),
};

function resultBadge(row) {
  const { title, sign, tone, meaning } = RESULTS[row.result];
  return el(`span.badge.${tone}`, { title: meaning }, `${sign} ${title}`);
}

/** The record leaves out what an agent did not fill in. */
function wholeStep(stored) {
  return {
    options: [], route: [], sector_scores: [], pruned_sectors: [], exemplars: [], questions: [],
    warnings: [], other_calls: [],
    probabilities: NOTHING, advice: NOTHING, labels: NOTHING, answers: NOTHING, attended_words: NOTHING,
    ...JSON.parse(JSON.stringify(stored), bare),
  };
}

async function loadEpisode(row) {
  const [number, position] = row.pack;
  const [pack, plan] = await Promise.all([
    block(`pack-${number}`),
    block(`plan-${report.plans[row.building]}`),
  ]);
  const stored = pack.episodes[position];
  const steps = (stored.steps ?? []).map(wholeStep);
  const goal = stored.reference.length > 1 ? stored.reference.at(-1) : null;
  return {
    ...stored,
    row,
    plan,
    goal,
    steps: withArrival(steps, stored, plan),
    toGoal: goal === null ? null : distancesTo(goal, plan.places),
    text: (numbers) => (numbers ?? []).map((line) => pack.lines[line]).join("\n"),
  };
}

/** A walk that ends on a move gets one more frame, to show where it ended. */
function withArrival(steps, { path, heading }, plan) {
  if (steps.length && !steps.at(-1).route.length) return steps;
  const viewpoint = path.at(-1);
  const facing = path.length > 1 ? (plan.places[path.at(-2)].links[viewpoint]?.[1] ?? steps.at(-1).heading) : heading;
  return [...steps, wholeStep({ viewpoint, heading: facing, isArrival: true })];
}

/** By the shortest walk, which is how success is judged. */
function distancesTo(goal, places) {
  const distances = new Map([[goal, 0]]);
  for (let changed = true; changed; ) {
    changed = false;
    for (const [name, place] of Object.entries(places)) {
      for (const [neighbour, [length]] of Object.entries(place.links)) {
        const through = length + (distances.get(neighbour) ?? Infinity);
        if (through < (distances.get(name) ?? Infinity)) {
          distances.set(name, through);
          changed = true;
        }
      }
    }
  }
  return distances;
}

// What is on screen is all in the address, so that any view can be linked to.
const currentQuery = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(query) {
  return `#${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;
}

const remember = (query) => history.replaceState(null, "", address(query));
