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
  const at = (name) => [
    width / 2 + (plan.places[name].x - x) * scale,
    height / 2 - (plan.places[name].y - y) * scale,
  ];
  return { at, scale, width, height };
}

/** `floor` is drawn in full; the routes on other floors are faint, but for this step's. */
function floorMap(episode, index, { floor, whole }, goToStep) {
  const { plan, steps, path, reference, goal } = episode;
  const { places } = plan;
  const [width, height] = innerWidth < 600 ? [360, 360] : [580, 470];
  const isMapped = (name) => Object.hasOwn(places, name);
  const isHere = (name) => places[name].floor === floor;
  const onFloor = Object.keys(places).filter(isHere);
  const route = [...path, ...reference].filter(isMapped);
  const offered = steps.flatMap((each) => each.options.map(({ id }) => id)).filter(isMapped);
  const framed = [...route, ...offered, ...(whole || !route.some(isHere) ? onFloor : [])];
  const frame = projection(episode, framed, width, height);
  const { at, scale } = frame;

  const trace = (edges) => edges.map(([start, end]) => `M${at(start)}L${at(end)}`).join("");
  const lines = (classes, edges) => [
    svg(`path.${classes}.elsewhere`, { d: trace(edges.filter((edge) => !edge.some(isHere))) }),
    svg(`path.${classes}`, { d: trace(edges.filter((edge) => edge.some(isHere))) }),
  ];
  const marker = (classes, name, attributes, ...shapes) =>
    svg(
      `g.${classes}.${isHere(name) ? "" : "elsewhere"}`,
      { transform: `translate(${at(name)})`, ...attributes },
      svg("title", {}, name),
      shapes,
    );
  const arrow = ([start, end]) => {
    const [[x, y], [toX, toY]] = [at(start), at(end)];
    const turn = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    return svg("path.arrow", { d: "M7 0-5 6.5-5-6.5z", transform: `translate(${(x + toX) / 2} ${(y + toY) / 2}) rotate(${turn})` });
  };

  const step = steps[index];
  const moves = (some) => some.flatMap((each) => pairs([each.viewpoint, ...each.reached]));
  const now = moves([step]);
  const blocked = step.arrived_at == null ? [] : pairs([step.viewpoint, ...step.route].filter(isMapped));
  const edges = onFloor.flatMap((start) => Object.keys(places[start].links).filter(isHere).map((end) => [start, end]));
  const stepAt = (name) => {
    const later = steps.findIndex((each, number) => number > index && each.viewpoint === name);
    return later >= 0 ? later : steps.findIndex((each) => each.viewpoint === name);
  };
  const { leaders, labels } = mapLabels(episode, step, floor, frame);

  return svg(
    "svg.map",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Map, standing at ${step.viewpoint}` },
    plan.has_scale && svg("path.ground", { d: trace(edges), "stroke-width": CORRIDOR_METRES * scale }),
    episode.hasGoalCircle && marker("zone", goal, {}, svg("circle", { r: plan.goal_radius * scale })),
    svg("path.edges", { d: trace(edges) }),
    onFloor.map((name) => marker("place", name, {}, svg("circle", { r: 3 }))),
    lines("reference", pairs(reference)),
    lines("walk.later", moves(steps.slice(index + 1))),
    lines("walk", moves(steps.slice(0, index))),
    svg("path.walk.blocked", { d: trace(blocked) }),
    svg("path.walk.now", { d: trace(now) }),
    Object.keys(places).filter(episode.succeedsAt).map((name) => marker("counts", name, {}, svg("circle", { r: name === goal ? 13 : 8 }))),
    leaders,
    [...new Set(steps.map((each) => each.viewpoint))].map((name) =>
      marker("stood", name, { click: () => goToStep(stepAt(name)) }, svg("circle", { r: 4.5 })),
    ),
    now.map(arrow),
    marker("start", path[0], { click: () => goToStep(0) }, svg("rect", { x: -6, y: -6, width: 12, height: 12 })),
    goal !== null && marker("goal", goal, {}, svg("path", { d: "M0-9 9 0 0 9-9 0z" })),
    marker("agent", step.viewpoint, {}, agentShape(step.heading + places[step.viewpoint].north)),
    labels,
    plan.has_scale && scaleBar(scale, height),
  );
}

/** Tags and words, each clear of the rest. One that had to move is tied to its place by a line. */
function mapLabels({ plan, steps, path, reference, goal, nameOf }, step, floor, { at, scale, width, height }) {
  const { places } = plan;
  const claim = spacer(width, height);
  const [leaders, labels] = [[], []];
  const routeEnds = [...pairs(path), ...pairs(reference)].flatMap((move) => [move, move.toReversed()]);
  /** Centres at each of `gaps` from a place, first on the sides that the routes do not use. */
  const around = (name, across, down, gaps) => {
    const [x, y] = at(name);
    const used = routeEnds.filter(([start]) => start === name).map(([, end]) => (Math.atan2(at(end)[0] - x, y - at(end)[1]) * 180) / Math.PI);
    const clearance = (side) => Math.min(80, ...used.map((each) => Math.abs(wrapped(each - side))));
    const sides = [180, 0, 90, 270, 135, 225, 45, 315].sort((a, b) => clearance(b) - clearance(a)).map((side) => polar(1, side).map(Math.round));
    return gaps.flatMap((gap) => sides.map(([right, below]) => [x + right * (gap + across / 2), y + below * (gap + down / 2)]));
  };
  const put = (classes, name, centre, content, isTied) => {
    if (isTied) leaders.push(svg("path.leader", { d: `M${at(name)}L${centre}` }));
    labels.push(svg(`g.${classes}`, { transform: `translate(${centre})` }, content));
  };
  const write = (classes, name, text, gaps) => {
    const across = ruler.measureText(text).width + 4;
    const centres = around(name, across, 16, gaps);
    const centre = claim(across, 16, centres);
    if (centre) put(`label.${classes}`, name, centre, svg("text", { y: 4 }, text), centres.indexOf(centre) >= 16);
  };
  const gaps = [13, 19, 30, 42, 60, 80];
  const withFloor = (text, name) => (places[name].floor === floor ? text : `${text}, floor ${places[name].floor + 1}`);

  claim(80, 26, [[44, height - 20]], { force: true }); // The scale bar.
  claim(24, 24, [at(step.viewpoint)], { force: true });
  claim(15, 15, [at(path[0])], { force: true });
  if (goal !== null) claim(21, 21, [at(goal)], { force: true });
  const choices = choicesOf(step).filter(({ place, stops, isChosen }) => Object.hasOwn(places, place) && (isChosen || !stops));
  for (const choice of byImportance(choices)) {
    const own = at(choice.place);
    const centre = claim(TAG_SIZE, TAG_SIZE, [own, ...around(choice.place, TAG_SIZE, TAG_SIZE, [2, 12, ...gaps.slice(2)])]);
    const isFaint = places[choice.place].floor !== floor && !choice.isChosen && !choice.isWay;
    if (centre) put(`offer.${isFaint ? "other-floor" : ""}`, choice.place, centre, svgTag(choice), centre !== own);
  }
  write("end", path[0], withFloor("Start", path[0]), gaps);
  if (goal !== null) write("end", goal, withFloor("Goal", goal), gaps);
  for (const each of steps) {
    const change = floorChange(plan, each);
    const isShown = each === step || (places[each.viewpoint].floor === floor && !floorChange(plan, step));
    if (change && isShown) write("stairs", each.viewpoint, `${change.arrow} to floor ${change.floor}`, gaps);
  }
  // With no floor plan to go by, names are what a reader knows the places by.
  if (!plan.has_scale && scale >= NAMES_FIT_AT_SCALE) {
    for (const name of new Set([...path, ...Object.keys(places)])) write("name", name, nameOf(name), [6, 13]);
  }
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

function mapLegend({ plan, goal, steps, hasGoalCircle }) {
  const key = (shape, text) => el("span", {}, svg("svg", { viewBox: "-14 -9 28 18", "aria-hidden": true }, shape), text);
  const stroke = (classes) => svg(`path.${classes}`, { d: "M-11 0H11" });
  const disc = (classes, r) => svg(`g.${classes}`, {}, svg("circle", { r }));
  return el(
    "p.legend.note",
    {},
    key(stroke("walk"), "Walked"),
    key(stroke("walk.now"), "This step"),
    key(stroke("walk.later"), "Still to walk"),
    steps.some((step) => step.arrived_at != null) && key(stroke("walk.blocked"), "Tried"),
    goal !== null && [
      key(stroke("reference"), "Reference"),
      hasGoalCircle && key(disc("zone", 8), `${plan.goal_radius} m around the goal`),
      key(disc("counts", 6), "A stop here succeeds"),
    ],
    !plan.has_scale && el("strong", {}, "Not to scale: laid out from the directions of the links."),
  );
}

function floorButtons(episode, view, change) {
  const { places } = episode.plan;
  const floors = [...new Set(Object.values(places).map((place) => place.floor))].sort((a, b) => a - b);
  const button = (text, isOn, changes) => el("button", { "aria-pressed": isOn ? "true" : "false", click: () => change(changes) }, text);
  return [
    el("div.segments", {}, floors.length > 1 && floors.map((floor) => button(`Floor ${floor + 1}`, floor === view.floor, { floor }))),
    el("div.segments", {}, button("Route", !view.whole, { whole: false }), button("Whole floor", view.whole, { whole: true })),
  ];
}
