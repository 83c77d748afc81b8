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
  declined: { title: "Not found", sign: "?", tone: "warn", meaning: "It said that the building has no such place." },
  unscored: { title: "No goal to score", sign: "○", tone: "plain" },
  ...Object.fromEntries(report.failures.map((kind) => [kind.name, { ...kind, sign: "✕", tone: "bad" }])),
};

function resultBadge(row) {
  const { title, sign, tone, meaning } = RESULTS[row.result];
  return el(`span.badge.${tone}`, { title: meaning }, `${sign} ${title}`);
}

async function loadEpisode(row) {
  const [number, position] = row.pack;
  const [pack, plan] = await Promise.all([
    block(`pack-${number}`),
    block(`plan-${report.plans[row.building]}`),
  ]);
  const stored = pack.episodes[position];
  const listedGoals = stored.goal_viewpoints;
  const goal = stored.reference.length > 1 || listedGoals ? stored.reference.at(-1) : null;
  const toGoal = goal === null ? null : distancesTo(goal, plan.places);
  const episode = {
    ...stored,
    row,
    plan,
    goal,
    toGoal,
    hasGoalCircle: goal !== null && plan.has_scale && !listedGoals,
    succeedsAt: (name) => (listedGoals ? listedGoals.includes(name) : toGoal?.get(name) < plan.goal_radius),
    steps: stepsToShow(stored, plan),
    nameOf: (id) => (Object.hasOwn(plan.places, id) && plan.places[id].title) || shortName(id),
    text: (numbers) => (numbers ?? []).map((line) => pack.lines[line]).join("\n"),
  };
  return { ...episode, mistake: mistakeOf(episode) };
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
