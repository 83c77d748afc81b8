// The top-down map of one floor, with the reference path, the walk and the goal zone.

const CORRIDOR_METRES = 2.3;
const NAMES_FIT_AT_SCALE = 80;

const pairs = (path) => path.slice(1).map((end, index) => [path[index], end]);

/** Pixels for each place, such that `names` fill the frame. */
function projection(plan, names, width, height) {
  const margin = plan.has_scale ? plan.goal_radius + 0.3 : 0.5;
  const extent = (axis) => {
    const values = names.map((name) => plan.places[name][axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return [(low + high) / 2, high - low + 2 * margin];
  };
  const [[x, across], [y, down]] = [extent("x"), extent("y")];
  const scale = Math.min(width / across, height / down, plan.has_scale ? 60 : 170);
  const at = (name) => [
    width / 2 + (plan.places[name].x - x) * scale,
    height / 2 - (plan.places[name].y - y) * scale,
  ];
  return { at, scale };
}

/** `floor` is drawn in full; the routes on other floors are faint. */
function floorMap(episode, index, { floor, whole }, goToStep) {
  const { plan, steps, path, reference, goal, toGoal } = episode;
  const { places } = plan;
  const [width, height] = innerWidth < 600 ? [360, 330] : [580, 470];
  const isHere = (name) => places[name].floor === floor;
  const onFloor = Object.keys(places).filter(isHere);
  const route = [...path, ...reference];
  const offered = steps.flatMap((each) => each.options.map(({ id }) => id)).filter((id) => Object.hasOwn(places, id));
  const nearRoute = plan.has_scale ? route : [...route, ...offered];
  const framed = whole || !route.some(isHere) ? [...onFloor, ...route] : nearRoute;
  const { at, scale } = projection(plan, framed, width, height);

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

  // With no floor plan to go by, names are what a reader knows the places by.
  const isNamed = !plan.has_scale && scale >= NAMES_FIT_AT_SCALE;
  // On the side that neither the route nor a name uses.
  const caption = (text, name, neighbour = name) => {
    const y = isNamed || at(neighbour)[1] > at(name)[1] ? -18 : 27;
    return svg("text", { y }, text, !isHere(name) && `, floor ${places[name].floor + 1}`);
  };

  const step = steps[index];
  const walked = steps.slice(0, index).reduce((moves, earlier) => moves + earlier.route.length, 0);
  const edges = onFloor.flatMap((start) => Object.keys(places[start].links).filter(isHere).map((end) => [start, end]));
  const inZone = (name) => toGoal?.get(name) < plan.goal_radius;
  const stepAt = (name) => {
    const later = steps.findIndex((each, number) => number > index && each.viewpoint === name);
    return later >= 0 ? later : steps.findIndex((each) => each.viewpoint === name);
  };

  return svg(
    "svg.map",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Map, standing at ${step.viewpoint}` },
    plan.has_scale && svg("path.ground", { d: trace(edges), "stroke-width": CORRIDOR_METRES * scale }),
    goal !== null && plan.has_scale && marker("zone", goal, {}, svg("circle", { r: plan.goal_radius * scale })),
    svg("path.edges", { d: trace(edges) }),
    onFloor.map((name) => marker("place", name, {}, svg("circle", { r: 3 }))),
    lines("reference", pairs(reference)),
    lines("walk.later", pairs(path.slice(walked))),
    lines("walk", pairs(path.slice(0, walked + 1))),
    lines("walk.now", pairs([step.viewpoint, ...step.route])),
    Object.keys(places).filter(inZone).map((name) => marker("counts", name, {}, svg("circle", { r: name === goal ? 13 : 8 }))),
    [...new Set(steps.map((each) => each.viewpoint))].map((name) =>
      marker("stood", name, { click: () => goToStep(stepAt(name)) }, svg("circle", { r: 4.5 })),
    ),
    isNamed && onFloor.map((name) => marker("place", name, {}, svg("text", { y: 27 }, shortName(name)))),
    marker("start", path[0], { click: () => goToStep(0) }, svg("rect", { x: -6, y: -6, width: 12, height: 12 }), caption("Start", path[0], path[1] ?? reference[1])),
    goal !== null && marker("goal", goal, {}, svg("path", { d: "M0-9 9 0 0 9-9 0z" }), caption("Goal", goal, reference.at(-2))),
    choicesOf(step)
      .filter(({ place, stops, isChosen }) => Object.hasOwn(places, place) && (isChosen || !stops))
      .map((choice) => marker("offer", choice.place, {}, svgTag(choice))),
    marker("agent", step.viewpoint, {}, agentShape(step.heading + places[step.viewpoint].north)),
    plan.has_scale && scaleBar(scale, height),
  );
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

function mapLegend({ plan, goal }) {
  const key = (shape, text) => el("span", {}, svg("svg", { viewBox: "-14 -9 28 18", "aria-hidden": true }, shape), text);
  const stroke = (classes) => svg(`path.${classes}`, { d: "M-11 0H11" });
  const disc = (classes, r) => svg(`g.${classes}`, {}, svg("circle", { r }));
  return el(
    "p.legend.note",
    {},
    key(stroke("walk"), "Walked"),
    key(stroke("walk.now"), "This step"),
    key(stroke("walk.later"), "Still to walk"),
    goal !== null && [
      key(stroke("reference"), "Reference"),
      plan.has_scale && key(disc("zone", 8), `${plan.goal_radius} m around the goal`),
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
