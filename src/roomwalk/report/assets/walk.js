// From an episode's record to the steps that the page shows, and the one at which it went wrong.

const FINISHED = "finished";

const pairs = (path) => path.slice(1).map((end, index) => [path[index], end]);

/** The record leaves out what an agent did not fill in. */
function wholeStep(stored) {
  return {
    options: [], route: [], sector_scores: [], pruned_sectors: [], exemplars: [], questions: [],
    warnings: [], other_calls: [],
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
    const { answer, confidence } = decisions.at(-1) ?? {};
    steps.push({ ...arrival, name: String(decisions.length + 1), answer, confidence });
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
function floorChange({ places }, { viewpoint, reached }) {
  const [from, to] = [viewpoint, reached.at(-1) ?? viewpoint].map((name) => places[name].floor);
  return from === to ? null : { floor: to + 1, arrow: to > from ? "↑" : "↓", word: to > from ? "Up" : "Down" };
}

/** The step to look at first in an episode that failed, and what happened there. */
function mistakeOf({ row, steps, reference, succeedsAt }) {
  const last = steps.length - 1;
  if (row.result === "error") return { index: last, text: "met an error" };
  if (RESULTS[row.result].tone !== "bad") return null;
  if (row.result === "invalid_reply") return { index: last, text: "got no valid reply" };
  if (row.result === "not_found") {
    return { index: steps.findLastIndex((step) => step.number), text: "said that there is no such place" };
  }
  if (row.result === "passed_goal") {
    const index = steps.findLastIndex((step) => [step.viewpoint, ...step.reached].some(succeedsAt));
    return { index, text: "left the goal zone" };
  }
  // A detour that rejoined the route further on did not decide the episode.
  let [index, furthest] = [0, 0];
  for (const [number, { viewpoint }] of steps.entries()) {
    const position = reference.indexOf(viewpoint, furthest);
    if (position > furthest) [index, furthest] = [number, position];
  }
  const { reached, arrived_at } = steps[index];
  if (arrived_at != null && !reached.length) return { index, text: "was blocked" };
  if (reached.length) return { index, text: reference.includes(reached.at(-1)) ? "turned back along the route" : "left the route" };
  return { index, text: row.end === "finished" ? "stopped short of the goal" : "was on the route when the steps ran out" };
}
