// From an episode's record to the steps that a page shows.

const FINISHED = "finished";

// No prototype, so that a viewpoint called "constructor" is a name like any other.
const bare = (_, value) =>
  value?.constructor === Object ? Object.setPrototypeOf(value, null) : value;
const NOTHING = Object.create(null);

const floorTitle = (plan, floor) => plan.floor_titles?.[floor] ?? `Floor ${floor + 1}`;
const pairs = (path) => path.slice(1).map((end, index) => [path[index], end]);

/** The record leaves out what an agent did not fill in. */
function wholeStep(stored) {
  return {
    options: [], route: [], sector_scores: [], pruned_sectors: [], exemplars: [], questions: [],
    warnings: [], other_calls: [], choices: [],
    probabilities: NOTHING, advice: NOTHING, labels: NOTHING, answers: NOTHING, attended_words: NOTHING,
    reply_fields: NOTHING,
    ...JSON.parse(JSON.stringify(stored), bare),
  };
}

/** The places really reached: a move may be blocked, or end somewhere else. */
function placesReached({ viewpoint, route, arrived_at }) {
  if (arrived_at == null) return route;
  if (route.includes(arrived_at)) return route.slice(0, route.indexOf(arrived_at) + 1);
  return arrived_at === viewpoint ? [] : [arrived_at];
}

/**
 * Each decision; then each place on its way, if it leads through new ones, as with a known map;
 * and where the walk ended, if it ended on a move. `reached` leads from each to the next.
 */
function stepsToShow({ steps: decisions = [], path, heading }, { places, has_scale }) {
  const steps = [];
  const known = new Set();
  let facing = heading;
  for (const [index, stored] of decisions.entries()) {
    const step = wholeStep({ ...stored, number: index + 1, name: String(index + 1) });
    const reached = placesReached(step);
    known.add(step.viewpoint);
    step.goesBack = step.route.length > 1 && step.route.slice(0, -1).every((name) => known.has(name));
    steps.push(Object.assign(step, { reached: step.goesBack ? reached : reached.slice(0, 1) }));
    facing = step.heading;
    for (const [hop, [from, here]] of pairs([step.viewpoint, ...reached]).entries()) {
      known.add(here);
      facing = places[from].links[here]?.[1] ?? facing;
      const ahead = reached[hop + 1];
      if (step.goesBack || ahead === undefined) continue;
      const passing = { viewpoint: here, heading: facing, choice: ahead, route: [ahead], reached: [ahead] };
      const options = optionsAt(places, here, facing, has_scale);
      steps.push({ ...wholeStep({ ...passing, options }), name: `${step.name}.${hop + 1}`, partOf: step });
    }
  }
  const last = steps.at(-1);
  if (!last || last.route.length) {
    const arrival = wholeStep({ viewpoint: path.at(-1), heading: facing, reached: [], isArrival: true });
    steps.push({ ...arrival, name: String(decisions.length + 1) });
  }
  // A stop's answer speaks of where the walk ends, which may be many moves after the decision.
  const decision = steps.findLast((step) => step.number);
  if (decision && decision !== steps.at(-1)) {
    const { answer, confidence, choices, room } = decision;
    if (decision.choice === FINISHED && decision.arrived_at == null) Object.assign(steps.at(-1), { answer, confidence, choices });
    Object.assign(decision, { answer: "", choices: [], room: answer ? "" : room });
  }
  return steps;
}

/** The map has only headings on arrival. A link leaves against that of its way back. */
function optionsAt(places, here, facing, hasScale) {
  const option = ([id, [length, onArrival]]) => {
    const back = Object.hasOwn(places[id].links, here) && places[id].links[here];
    const heading = wrapped((back ? back[1] + 180 : onArrival) - facing);
    return { id, heading, elevation: 0, distance: hasScale ? length : null };
  };
  return Object.entries(places[here].links).map(option).sort((a, b) => a.heading - b.heading);
}

/** The floor that a step leads to, and which way that is; null if it stays on its own. */
function floorChange(plan, { viewpoint, reached }) {
  const [from, to] = [viewpoint, reached.at(-1) ?? viewpoint].map((name) => plan.places[name].floor);
  return from === to ? null : { floor: floorTitle(plan, to), arrow: to > from ? "↑" : "↓", word: to > from ? "Up" : "Down" };
}

/** A stored episode with its steps, its building, and where it would succeed. */
function walkIn(plan, stored) {
  const listedGoals = stored.goal_viewpoints;
  const goal = stored.reference.length > 1 || listedGoals ? stored.reference.at(-1) : null;
  const toGoal = goal === null ? null : distancesTo(goal, plan.places);
  return {
    ...stored,
    plan,
    goal,
    toGoal,
    hasGoalCircle: goal !== null && plan.has_scale && !listedGoals,
    succeedsAt: (name) => (listedGoals ? listedGoals.includes(name) : toGoal?.get(name) < plan.goal_radius),
    steps: stepsToShow(stored, plan),
    nameOf: (id) => (Object.hasOwn(plan.places, id) && plan.places[id].title) || shortName(id),
  };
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
