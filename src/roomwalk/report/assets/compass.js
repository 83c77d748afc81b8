// The eight sectors around the agent, and the choices that a step had.

const SECTORS = ["front", "front-right", "right", "back-right", "back", "back-left", "left", "front-left"];
const STOP_AT = "finished at ";
const LEAST_SHOWN_PROBABILITY = 0.02;

const frontSector = (step) => Math.floor(step.heading / 45 + 0.5) % 8;

/** The step's choice, by the name that it has among the probabilities. */
function chosenId({ choice, route }) {
  return choice === FINISHED && route.length ? STOP_AT + route.at(-1) : choice;
}

function likeliestId({ probabilities }) {
  return Object.keys(probabilities).reduce((best, id) => (probabilities[id] <= probabilities[best] ? best : id), undefined);
}

/** Neighbours, then further places that were weighed, then stopping. A tag names each on screen. */
function choicesOf(step, withStop = Boolean(step.number)) {
  const neighbours = new Map(step.options.map((option) => [option.id, option]));
  const likely = Object.keys(step.probabilities).filter(
    (id) => step.probabilities[id] >= LEAST_SHOWN_PROBABILITY || id === likeliestId(step),
  );
  const ids = new Set([...neighbours.keys(), ...likely, ...Object.keys(step.labels), chosenId(step) ?? FINISHED]);
  ids.delete(FINISHED);
  if (withStop) ids.add(FINISHED);
  return [...ids].map((id, number) => {
    const label = step.labels[id];
    const stops = id === FINISHED || id.startsWith(STOP_AT);
    return {
      id,
      label,
      stops,
      place: id === FINISHED ? null : id.slice(stops ? STOP_AT.length : 0),
      tag: label?.length <= 2 ? label : stops ? "■" : String(number + 1),
      option: neighbours.get(id),
      isChosen: id === chosenId(step),
      isWay: id === step.route[0],
      isPruned: step.pruned_sectors.includes(neighbours.get(id)?.sector),
    };
  });
}

const tagClasses = ({ isChosen, isWay, isPruned }) => `tag.${isChosen ? "chosen" : isWay ? "way" : isPruned ? "pruned" : ""}`;
// The way taken gets its room first.
const byImportance = (choices) => choices.toSorted((a, b) => b.isChosen - a.isChosen || b.isWay - a.isWay);
const TAG_SIZE = 21;
const htmlTag = (choice) => el(`span.${tagClasses(choice)}`, {}, choice.tag);
const svgTag = (choice) => svg(`g.${tagClasses(choice)}`, {}, svg("circle", { r: 9.5 }), svg("text", { y: 3.8 }, choice.tag));

function compass(step) {
  const [inner, outer] = [62, 104];
  // Sectors are fixed to the building, so they lie a little askew of the way the agent faces.
  const askew = wrapped(frontSector(step) * 45 - step.heading);
  const best = Math.max(1e-9, ...step.sector_scores);
  const wedge = (name, sector) => {
    const middle = askew + 45 * sector;
    const [from, to] = [middle - 22.5, middle + 22.5];
    const d = `M${polar(inner, from)}L${polar(outer, from)}A${outer} ${outer} 0 0 1 ${polar(outer, to)}
      L${polar(inner, to)}A${inner} ${inner} 0 0 0 ${polar(inner, from)}z`;
    const score = step.sector_scores[sector];
    const isPruned = step.pruned_sectors.includes(sector);
    const [x, y] = polar((inner + outer) / 2, middle);
    const initials = name.split("-").map((word) => word[0].toUpperCase()).join("");
    return svg(
      `g.sector.${isPruned ? "pruned" : ""}`,
      {},
      svg("title", {}, `${name}${isPruned ? ", pruned" : ""}`),
      svg("path", { d }),
      !isPruned && score > 0 && svg("path.heat", { d, "fill-opacity": (0.5 * score) / best }),
      svg("text.name", { x, y: y + (score == null ? 4 : -3) }, initials),
      score != null && svg("text.score", { x, y: y + 10 }, score.toFixed(2)),
    );
  };
  const claim = spacer(2 * outer, 2 * outer);
  const spoke = (choice) => {
    const { heading } = choice.option;
    const places = [0, 12, -12, 24, -24, 36, -36, 50, -50].flatMap((turn) => [50, 28].map((radius) => polar(radius, heading + turn)));
    const centres = places.map(([x, y]) => [x + outer, y + outer]);
    const [x, y] = claim(TAG_SIZE - 2, TAG_SIZE - 2, centres, { force: true }).map((value) => value - outer);
    return {
      line: svg(`path.spoke.${choice.isWay ? "chosen" : ""}`, { d: `M0 0L${x} ${y}` }),
      tag: svg("g", { transform: `translate(${x} ${y})` }, svgTag(choice)),
    };
  };
  const spokes = byImportance(choicesOf(step).filter((choice) => choice.option)).map(spoke);
  return svg(
    "svg.compass",
    { viewBox: "-106 -106 212 212", role: "img", "aria-label": "The eight sectors, with the agent facing up" },
    svg("pattern", { id: "hatch", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" }, svg("path", { d: "M3 0V6" })),
    SECTORS.map(wedge),
    spokes.map(({ line }) => line),
    spokes.map(({ tag }) => tag),
    svg("g.agent", {}, svg("circle", { r: 11 }), svg("path.nose", { d: "M0-7 5 5 0 2.5-5 5z" })),
  );
}
