// The top-down map of one floor, with the reference path, the walk and the goal zone.

const CORRIDOR_METRES = 2.3;
const NAMES_FIT_AT_SCALE = 50;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;

/** Pixels for each place, such that `names` and the goal's circle fill the frame. */
function projection({ plan, goal, hasGoalCircle }, names, width, height) {
  const margin = (name) => (name === goal && hasGoalCircle ? plan.goal_radius + 0.3 : plan.has_scale ? 1.2 : 0.4);
  const extent = (axis) => {
    const low = Math.min(...names.map((name) => plan.places[name][axis] - margin(name)));
    const high = Math.max(...names.map((name) => plan.places[name][axis] + margin(name)));
    return [(low + high) / 2, high - low];
  };
  const [[x, across], [y, down]] = [extent("x"), extent("y")];
  const scale = Math.min(width / across, height / down, plan.has_scale ? 60 : 170);
  const toPixel = (east, north) => [width / 2 + (east - x) * scale, height / 2 - (north - y) * scale];
  const at = (name) => toPixel(plan.places[name].x, plan.places[name].y);
  return { at, toPixel, scale, width, height };
}

/** A robot's occupancy grid, and its way from where it really starts to the first viewpoint. */
function robotsMap({ plan: { grid, places }, path, poses = [] }, { toPixel, scale }) {
  const transform = `translate(${toPixel(0, 0)}) scale(${scale} ${-scale}) matrix(${grid.matrix})`;
  const joins = poses.findIndex(([x, y]) => path.some((name) => Math.hypot(places[name].x - x, places[name].y - y) < 0.02));
  const points = poses.slice(0, Math.max(joins, 0) + 1).map(([x, y]) => toPixel(x, y));
  return [
    svg("image.grid", { href: grid.url, width: grid.width, height: grid.height, transform }),
    points.length > 0 && [
      svg("path.poses", { d: `M${points.join("L")}` }),
      svg("circle.poses", { cx: points[0][0], cy: points[0][1], r: Math.max(4, 0.15 * scale) }, svg("title", {}, "The robot's first pose")),
    ],
  ];
}

const floorsOf = ({ places }) => [...new Set(Object.values(places).map((place) => place.floor))].sort((a, b) => a - b);
const movesOf = (steps) => steps.flatMap((step) => pairs([step.viewpoint, ...step.reached]));

/**
 * The tools to draw on one floor, framed on `names`. Of other floors it shows only where a way
 * from this one ends. `below` is the building and the reference path, and `above` the ends.
 */
function floorDrawing(episode, floor, names, [width, height], pick) {
  const { plan, path, reference, goal, succeedsAt, nameOf } = episode;
  const { places } = plan;
  const isHere = (name) => Object.hasOwn(places, name) && places[name].floor === floor;
  const onFloor = Object.keys(places).filter(isHere);
  const stairs = [...pairs(path), ...pairs(reference)].filter((move) => move.some(isHere)).flat();
  const framed = names.filter((name) => isHere(name) || stairs.includes(name));
  const frame = projection(episode, framed.length ? framed : onFloor, width, height);
  const { at, scale } = frame;

  const trace = (edges) => edges.filter((edge) => edge.some(isHere)).map(([start, end]) => `M${at(start)}L${at(end)}`).join("");
  const lines = (classes, edges) => svg(`path.${classes}`, { d: trace(edges) });
  const marker = (classes, name, ...shapes) =>
    isHere(name) && svg(`g.${classes}`, { transform: `translate(${at(name)})`, click: pick?.(name) }, svg("title", {}, nameOf(name)), shapes);
  const arrow = ([start, end], along = 0.5) => {
    const [[x, y], [toX, toY]] = [at(start), at(end)];
    const turn = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    const transform = `translate(${x + along * (toX - x)} ${y + along * (toY - y)}) rotate(${turn})`;
    return (isHere(start) || isHere(end)) && svg("path.arrow", { d: "M7 0-5 6.5-5-6.5z", transform });
  };
  const edges = onFloor.flatMap((start) => Object.keys(places[start].links).filter(isHere).map((end) => [start, end]));
  return {
    ...frame,
    floor,
    isHere,
    lines,
    marker,
    arrow,
    pick,
    below: [
      plan.grid ? robotsMap(episode, frame) : plan.has_scale && svg("path.ground", { d: trace(edges), "stroke-width": CORRIDOR_METRES * scale }),
      episode.hasGoalCircle && marker("zone", goal, svg("circle", { r: plan.goal_radius * scale })),
      lines("edges", edges),
      onFloor.map((name) => marker("place", name, svg("circle", { r: 3 }))),
      lines("reference", pairs(reference)),
    ],
    above: [
      onFloor.filter(succeedsAt).map((name) => marker("counts", name, svg("circle", { r: name === goal ? 13 : 8 }))),
      [...new Set(path)].map((name) => marker("stood", name, svg("circle", { r: 4.5 }))),
      marker("start", path[0], svg("rect", { x: -6, y: -6, width: 12, height: 12 })),
      goal !== null && marker("goal", goal, svg("path", { d: "M0-9 9 0 0 9-9 0z" })),
      plan.has_scale && scaleBar(scale, height),
    ],
  };
}

/** The walk as it stands at one step. A click on a place where it stood goes to that step. */
function floorMap(episode, index, { floor, whole }, goToStep) {
  const { plan, steps, path, reference, nameOf } = episode;
  const step = steps[index];
  const pick = (name) => {
    const later = steps.findIndex(({ viewpoint }, number) => number > index && viewpoint === name);
    const target = later >= 0 ? later : steps.findIndex(({ viewpoint }) => viewpoint === name);
    return target >= 0 && (() => goToStep(target));
  };
  const offered = steps.flatMap(({ options, choices }) => [...options.map(({ id }) => id), ...choices]);
  const names = [...path, ...reference, ...offered, ...(whole ? Object.keys(plan.places) : [])];
  const drawing = floorDrawing(episode, floor, names, innerWidth < 600 ? [360, 360] : [580, 470], pick);
  const { lines, marker, arrow } = drawing;
  const now = movesOf([step]);
  const tried = step.arrived_at == null ? [] : [step.viewpoint, ...step.route].filter((name) => Object.hasOwn(plan.places, name));
  const { leaders, labels } = mapLabels(episode, step, drawing);
  return svg(
    "svg.map",
    { viewBox: `0 0 ${drawing.width} ${drawing.height}`, role: "img", "aria-label": `Map, standing at ${nameOf(step.viewpoint)}` },
    drawing.below,
    lines("walk.later", movesOf(steps.slice(index + 1))),
    lines("walk", movesOf(steps.slice(0, index))),
    lines("walk.blocked", pairs(tried)),
    lines("walk.now", now),
    leaders,
    drawing.above,
    step.choices.map((name) => marker("doubted", name, svg("circle", { r: 9 }))),
    now.map((move) => arrow(move)),
    marker("agent", step.viewpoint, agentShape(step.heading + plan.places[step.viewpoint].north)),
    labels,
  );
}

/** The finished walk, framed on `names`. */
function wholeWalkMap(episode, floor, names) {
  const { steps, path, nameOf } = episode;
  const drawing = floorDrawing(episode, floor, names, innerWidth < 600 ? [340, 280] : [580, 340]);
  const { leaders, labels } = mapLabels(episode, steps.at(-1), drawing, "End");
  return svg(
    "svg.map.whole",
    { viewBox: `0 0 ${drawing.width} ${drawing.height}`, role: "img", "aria-label": `Map of a walk that ends at ${nameOf(path.at(-1))}` },
    drawing.below,
    drawing.lines("walk", pairs(path)),
    leaders,
    drawing.above,
    // Past the middle, so that the arrows of a move and of its way back both show.
    pairs(path).map((move) => drawing.arrow(move, 0.62)),
    drawing.marker("last", path.at(-1), svg("circle", { r: 6.5 })),
    labels,
  );
}

/** Tags and words, each clear of the rest. One that had to move is tied to its place by a line. */
function mapLabels({ plan, steps, path, reference, goal, nameOf }, step, { at, scale, width, height, isHere, pick }, stepLabel) {
  const { places } = plan;
  const claim = spacer(width, height);
  const [leaders, labels] = [[], []];
  const routeEnds = [...pairs(path), ...pairs(reference)].flatMap((move) => [move, move.toReversed()]);
  /** Centres at each of `gaps` from a place, first on the sides that the routes do not use. */
  const around = (name, across, down, gaps) => {
    const [x, y] = at(name);
    const used = routeEnds.filter(([start]) => start === name).map(([, end]) => (Math.atan2(at(end)[0] - x, y - at(end)[1]) * 180) / Math.PI);
    const clearance = (side) => Math.min(80, ...used.map((angle) => Math.abs(wrapped(angle - side))));
    const sides = [180, 0, 90, 270, 135, 225, 45, 315].sort((a, b) => clearance(b) - clearance(a)).map((side) => polar(1, side).map(Math.round));
    return gaps.flatMap((gap) => sides.map(([right, below]) => [x + right * (gap + across / 2), y + below * (gap + down / 2)]));
  };
  const put = (classes, name, centre, content, isTied) => {
    if (isTied) leaders.push(svg("path.leader", { d: `M${at(name)}L${centre}` }));
    labels.push(svg(`g.${classes}`, { transform: `translate(${centre})`, click: pick?.(name) }, content));
  };
  const write = (classes, name, text, gaps) => {
    if (!isHere(name)) return;
    const across = ruler.measureText(text).width + 4;
    const centres = around(name, across, 16, gaps);
    const centre = claim(across, 16, centres);
    if (centre) put(`label.${classes}`, name, centre, [svg("rect", { x: -across / 2, y: -7, width: across, height: 14 }), svg("text", { y: 4 }, text)], centres.indexOf(centre) >= 16);
  };
  const gaps = [13, 19, 30, 42, 60, 80];
  claim(80, 26, [[44, height - 20]], { force: true }); // The scale bar.
  for (const [name, size] of [[step.viewpoint, 24], [path[0], 15], [goal, 21]]) {
    if (name !== null && isHere(name)) claim(size, size, [at(name)], { force: true });
  }
  const isNear = (place) => isHere(place) || (isHere(step.viewpoint) && step.options.some(({ id }) => id === place));
  const choices = choicesOf(step).filter(({ place, stops, isChosen }) => Object.hasOwn(places, place) && isNear(place) && (isChosen || !stops));
  for (const choice of byImportance(choices)) {
    const own = at(choice.place);
    const centre = claim(TAG_SIZE, TAG_SIZE, [own, ...around(choice.place, TAG_SIZE, TAG_SIZE, [2, 12, ...gaps.slice(2)])]);
    const isFaint = !isHere(choice.place) && !choice.isChosen && !choice.isWay;
    if (centre) put(`offer.${isFaint ? "other-floor" : ""}`, choice.place, centre, svgTag(choice), centre !== own);
  }
  write("end", path[0], "Start", gaps);
  if (goal !== null) write("end", goal, "Goal", gaps);
  if (stepLabel) write("end", step.viewpoint, stepLabel, gaps);
  for (const name of step.choices) write("end", name, `${nameOf(name)}?`, gaps);
  for (const other of steps) {
    const change = floorChange(plan, other);
    if (change && (other === step || !floorChange(plan, step))) write("stairs", other.viewpoint, `${change.arrow} to ${change.floor}`, gaps);
  }
  const named = [...new Set([...path, ...Object.keys(places)])].filter((name) => isHere(name) && !step.choices.includes(name));
  // With no floor plan to go by, names are what a reader knows the places by.
  const showsIds = !plan.has_scale && scale >= NAMES_FIT_AT_SCALE;
  for (const name of named.filter((name) => showsIds || (plan.has_scale && places[name].title))) write("name", name, nameOf(name), [6, 13]);
  return { leaders, labels };
}

function agentShape(heading) {
  return svg(
    "g",
    { transform: `rotate(${heading})` },
    svg("path.gaze", { d: `M0 0L${polar(36, -28)}A36 36 0 0 1 ${polar(36, 28)}z` }),
    svg("circle", { r: 11 }),
    svg("path.nose", { d: "M0-7 5 5 0 2.5-5 5z" }),
  );
}

function scaleBar(scale, height) {
  const metres = [1, 2, 5, 10, 20, 50].find((length) => length * scale >= 40) ?? 100;
  return svg(
    "g.scale",
    { transform: `translate(14 ${height - 14})` },
    svg("path", { d: `M0-4V0H${metres * scale}V-4` }),
    svg("text", { x: (metres * scale) / 2, y: -7 }, `${metres} m`),
  );
}

const legendKey = (shape, text) => el("span", {}, svg("svg", { viewBox: "-14 -9 28 18", "aria-hidden": true }, shape), text);
const legendStroke = (classes, text) => legendKey(svg(`path.${classes}`, { d: "M-11 0H11" }), text);
const legendDisc = (classes, r, text) => legendKey(svg(`g.${classes}`, {}, svg("circle", { r })), text);

function legend(plan, hasGoal, hasGoalCircle, ...keys) {
  return el(
    "p.legend.note",
    {},
    legendStroke("walk", "Walked"),
    plan.grid && legendStroke("poses", "From the robot's pose"),
    keys,
    hasGoal && [
      legendStroke("reference", "Reference"),
      hasGoalCircle && legendDisc("zone", 8, `${plan.goal_radius} m in a straight line`),
      legendDisc("counts", 6, "A stop here succeeds"),
    ],
    !plan.has_scale && el("strong", {}, "Not to scale: laid out from the directions of the links."),
  );
}

const wholeWalkLegend = (plan, { goal_viewpoints }) => legend(plan, true, plan.has_scale && !goal_viewpoints);

function mapLegend({ plan, goal, steps, hasGoalCircle }) {
  return legend(
    plan,
    goal !== null,
    hasGoalCircle,
    legendStroke("walk.now", "This step"),
    legendStroke("walk.later", "Still to walk"),
    steps.some((step) => step.arrived_at != null) && legendStroke("walk.blocked", "Tried"),
    steps.at(-1).choices.length > 0 && legendDisc("doubted", 6, "Offered as a choice"),
  );
}

function floorButtons({ plan, path, goal }, view, change) {
  const floors = floorsOf(plan);
  const button = (text, isOn, changes) => el("button", { "aria-pressed": isOn ? "true" : "false", click: () => change(changes) }, text);
  const floorButton = (floor) => {
    const ends = [["start", path[0]], ["goal", goal]].filter(([, name]) => name !== null && plan.places[name].floor === floor);
    return button([floorTitle(plan, floor), ends.map(([end]) => ` · ${end}`)], floor === view.floor, { floor });
  };
  return [
    el("div.segments.floors", {}, floors.length > 1 && floors.map(floorButton)),
    el("div.segments", {}, button("Route", !view.whole, { whole: false }), button("Whole floor", view.whole, { whole: true })),
  ];
}
