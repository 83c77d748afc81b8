// The live page: takes a command, and plays the walk as the server decides it.

import { Plan } from "./plan.js";
import { calm, Viewer } from "./viewer.js";

const $ = (id) => document.getElementById(id);
const TURNS = [[25, "Straight on"], [60, "Bear SIDE"], [140, "Turn SIDE"], [181, "Turn round"]];
const ENDS = { finished: "good", not_found: "warn", unsure: "warn", not_understood: "warn", max_steps: "warn" };
const [WALKS_KEPT, PLACES_KEPT] = [20, 200];

let building, places, plan, viewer, turning;
let walked = 0;
let earlierWalks = []; // Each is a list of places, for "go back" and "another".
let activity = { controller: new AbortController(), done: Promise.resolve() };

// A token comes in the fragment, which browsers never send, and leaves the address bar at once.
const fragment = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
let token = fragment.get("token") ?? sessionStorage.getItem("token");
history.replaceState(null, "", location.pathname + location.search);
addEventListener("hashchange", () => location.hash && location.reload());

async function call(path, query, options = {}) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${encodeURI(token)}` }) };
  const response = await fetch(`v1/${path}?${new URLSearchParams(query)}`, { headers, ...options });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(detail), { status: response.status });
}

const explained = (error) => (error.status ? error.message : "The server does not answer. Check the connection, and try again.");

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** One thing moves the visitor at a time: `work` stops the last, and starts once that has ended. */
function start(work) {
  activity.controller.abort();
  const controller = new AbortController();
  const next = { controller, isWaiting: true };
  const run = () => {
    next.isWaiting = false;
    return controller.signal.aborted || work(controller.signal);
  };
  next.done = activity.done.then(run).catch(reportError);
  activity = next;
}

/** Captions of a tour open with the place's title, which is on show already. */
function besides(title, caption) {
  const [opening, ...rest] = caption.split(": ");
  return opening.localeCompare(title, "en", { sensitivity: "base", ignorePunctuation: true }) ? caption : rest.join(": ");
}

function showPlace() {
  const { id, title, summary, note } = viewer.place;
  replace($("place"), title);
  replace($("summary"), besides(title, summary));
  replace($("note"), note);
  if (!activity.isWaiting) $("places").value = id; // Or it would undo the next pick.
  plan.draw(viewer.place, walked);
  [...$("moves").children].forEach((row, index) => {
    row.classList.toggle("later", index > walked);
    row.firstChild.setAttribute("aria-current", index === walked && "step");
  });
  if (!activity.isWaiting) keepAddress(); // Or it would overwrite where Back has led.
}

/** The address holds the place and the direction, so that a reload or a shared link shows this view. */
function keepAddress() {
  const heading = Math.round(((viewer.yaw % 360) + 360) % 360);
  history.replaceState(null, "", `?${new URLSearchParams({ building: building.name, place: viewer.place.id, heading })}`);
}

/** Called before the visitor leaves a place, so that the browser's Back returns to it. */
function keepInHistory() {
  keepAddress();
  history.pushState(null, "", location.href);
}

function keepWalk(from, through = []) {
  if (from === viewer.place) return;
  earlierWalks.push([from.id, ...through, viewer.place.id]);
  if (earlierWalks.length > WALKS_KEPT) earlierWalks.splice(1, 1);
}

function showPhotoState(state) {
  const retry = el("button", { click: () => start(() => standAt(viewer.place, viewer.yaw)) }, "Try again");
  $("photo-state").hidden = !state;
  replace($("photo-state"), state === "failed" ? ["The photo did not load.", retry] : state && "Loading the photo…");
}

function clearWalk() {
  [plan.path, walked] = [[], 0];
  replace($("moves"));
  replace($("outcome"));
}

/** Facing a way out, and not a wall. */
async function standAt(place, heading = place.links[0]?.heading ?? 0) {
  viewer.pitch = 0;
  await viewer.show(place, heading);
  showPlace();
}

function pick(place) {
  start(async () => {
    const from = viewer.place;
    clearWalk();
    if (place !== from) keepInHistory();
    await standAt(place);
    keepWalk(from);
  });
}

function walkThrough(link, signal) {
  const [from, to] = [viewer.place, places.get(link.to)];
  return viewer.walk(link, to, signal, (part) => plan.stand(link.heading + from.north, from, to, part));
}

function take(link) {
  start(async (signal) => {
    const from = viewer.place;
    clearWalk();
    if (from.links.includes(link)) {
      keepInHistory();
      await walkThrough(link, signal);
    }
    showPlace();
    keepWalk(from);
  });
}

function say(tone, text, ...more) {
  replace($("outcome"), el(`div.outcome.${tone}`, {}, el("p.answer", { dir: "auto" }, text), more));
}

/** Why the agent chose as it did, in its own words or else by its scores. */
function reasonOf({ thought, probabilities, attended_words: words, choice, route, viewpoint }) {
  if (thought) return thought;
  if (choice !== "finished") {
    const cue = Object.hasOwn(words, choice) ? `, going by “${words[choice].join("”, “")}”` : "";
    return Object.hasOwn(probabilities, choice) && `${Math.round(100 * probabilities[choice])}% likely${cue}`;
  }
  const others = Object.entries(probabilities)
    .map(([option, probability]) => [option === "finished" ? viewpoint : option.match(/^finished at (.*)/)?.[1], probability])
    .filter(([id, probability]) => places.has(id) && id !== (route.at(-1) ?? viewpoint) && probability >= 0.05)
    .map(([id]) => places.get(id).title);
  return others.length > 0 && `Also considered: ${[...new Set(others)].slice(0, 3).join(", ")}.`;
}

function wording({ place, turn, reason, link }) {
  const phrase = link && TURNS.find(([most]) => Math.abs(turn) < most)[1].replace("SIDE", turn < 0 ? "left" : "right");
  const shape = link ? svg("path", { d: "M0 6V-6M-5-1 0-6 5-1", transform: `rotate(${turn})` }) : svg("circle", { r: 2.5 });
  return [
    svg("svg.turn", { viewBox: "-13 -13 26 26", "aria-hidden": true }, shape),
    el(
      "span.words",
      {},
      el("span.move", {}, link ? `${phrase} to ` : "Start at ", el("b", { dir: "auto" }, place.title)),
      [reason, link && besides(place.title, link.caption)].map((text) => text && el("span.why", { dir: "auto" }, text)),
    ),
  ];
}

function addMove(moves, move) {
  const index = moves.push(move) - 1;
  const click = () => start(() => {
    walked = index;
    return standAt(move.place, move.heading);
  });
  $("moves").append(el("li.later", {}, el("button", { click }, wording(move))));
  plan.path.push(move.place.id);
}

function addRoute(moves, route, reason) {
  route.forEach((id, index) => {
    const last = moves.at(-1);
    const link = last.place.links.find(({ to }) => to === id);
    addMove(moves, { place: places.get(id), link, reason: !index && reason, heading: link.arrival, turn: wrapped(link.heading - last.heading) });
  });
}

/** Calls `grown` each time that `moves` has grown. Gives the outcome, to be shown after the walk. */
async function decide(instruction, moves, grown, signal) {
  const asked = { instruction, building: building.name, start: viewer.place.id, heading: viewer.yaw, earlier_walks: earlierWalks };
  const notes = new Set();
  try {
    for await (const { step, end, answer, choices } of linesOf(await call("walks", {}, { method: "POST", body: JSON.stringify(asked), signal }))) {
      if (end) return { tone: ENDS[end] ?? "bad", answer, notes: choices?.length ? [] : [...notes], choices };
      const stops = step.choice === "finished";
      step.warnings.forEach((warning) => notes.add(warning));
      if (stops) notes.add(reasonOf(step));
      addRoute(moves, step.route, !stops && reasonOf(step));
      grown();
    }
    throw new Error("The reply was cut short.");
  } catch (error) {
    return { tone: "bad", answer: explained(error) };
  }
}

/** The visitor has picked one of the choices of an unsure answer, which came with their routes. */
function choose({ place, route }) {
  walk(async (moves, grown) => {
    addRoute(moves, route);
    grown();
    return { tone: "good", answer: `${route.length ? "Arrived" : "Already"} at ${places.get(place).title}.` };
  });
}

function showOutcome({ tone, answer, notes = [], choices = [] }) {
  const buttons = choices.map((choice) => el("button", { dir: "auto", click: () => choose(choice) }, choice.label));
  say(tone, answer, buttons.length > 0 && el("div.choices", {}, buttons), notes.map((text) => text && el("p.why", { dir: "auto" }, text)));
  $("story").scrollTop = 0;
}

async function play(moves, index, signal) {
  if (signal.aborted) return;
  showPlace();
  replace($("now"), wording(moves[index]));
  if (moves[index + 1]) viewer.photoOf(moves[index + 1].place);
  if (!(await walkThrough(moves[index].link, signal))) return;
  walked = index;
  showPlace();
  const [list, row] = [$("moves"), $("moves").children[index]];
  list.scrollTop = row.offsetTop - (list.clientHeight - row.clientHeight) / 2;
  if (signal.aborted || index === moves.length - 1) return;
  await new Promise((resolve) => {
    setTimeout(resolve, calm.matches ? 1000 : 400); // With no motion, this is all the time to read.
    signal.addEventListener("abort", resolve);
  });
}

/** Or a walk would end facing a wall, with the fridge behind it. */
function faceWhatWasAskedFor(instruction, signal) {
  const wordsOf = (text) => text.toLowerCase().match(/\p{L}+/gu) ?? [];
  const thing = wordsOf(instruction).at(-1);
  const headings = viewer.place.captions.flatMap((caption, index) => (wordsOf(caption).includes(thing) ? [45 * index] : []));
  const turn = (heading) => Math.abs(wrapped(heading - viewer.yaw));
  return headings.length && viewer.turnTo(headings.sort((a, b) => turn(a) - turn(b))[0], signal);
}

/** Plays the moves that `findWay` adds, and shows its outcome once the visitor is really there. */
function walk(findWay, instruction = "") {
  start(async (signal) => {
    const [moves, from] = [[], viewer.place];
    clearWalk();
    addMove(moves, { place: from, heading: viewer.yaw });
    showPlace();
    say("plain.waiting", "Finding the way…");
    replace($("now"), el("span.move", {}, "Finding the way…"));
    $("subtitle").hidden = false;
    // The walk sets out with the first step, while a slow model is still deciding the next.
    let [playing, queued] = [Promise.resolve(), 1];
    const grown = () => {
      if (queued === 1 && moves.length > 1) {
        keepInHistory();
        say("plain.waiting", "On the way…");
      }
      for (; queued < moves.length; queued++) playing = playing.then(play.bind(null, moves, queued, signal));
    };
    const outcome = await findWay(moves, grown, signal);
    await playing;
    keepWalk(from, plan.path.slice(1, walked).slice(-PLACES_KEPT));
    showOutcome(signal.aborted ? { tone: "plain", answer: `Stopped at ${viewer.place.title}.` } : outcome);
    if (outcome.tone === "good") await faceWhatWasAskedFor(instruction, signal);
    if (document.activeElement === $("stop")) $("viewer").focus({ preventScroll: true });
    $("subtitle").hidden = true;
  });
}

function follow(instruction) {
  walk((moves, grown, signal) => decide(instruction, moves, grown, signal), instruction);
}

function stop() {
  if (!$("subtitle").hidden) start(showPlace);
}

/** A few commands to try: the places' own names, or else rooms that perception found. */
function ideas() {
  const rooms = [...new Set(building.places.map(({ room }) => room))].filter(Boolean);
  const names = building.places.filter(({ title, is_named }) => is_named && /^[\p{L} ]{3,24}$/u.test(title)).map(({ title }) => title);
  const all = names.length > 2 || !rooms.length ? [...new Set(names)] : rooms.map((room) => `Go to the ${room}`);
  const chosen = new Set([0.3, 0.6, 0.9].map((part) => all[Math.floor(part * all.length)]).filter(Boolean));
  return [...chosen].map((command) => el("button", { dir: "auto", click: () => follow(($("command").value = command)) }, command));
}

/** For the list of starts: by floor, and with the places that have names first. */
function placeOptions() {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const sorted = [...building.places].sort((a, b) => b.is_named - a.is_named || compare(a.title, b.title));
  const optionsOn = ({ number }) => sorted.filter(({ floor }) => floor === number).map(({ id, title }) => el("option", { value: id }, title));
  return building.floors.map((floor) => (building.floors.length > 1 ? el("optgroup", { label: floor.name }, optionsOn(floor)) : optionsOn(floor)));
}

async function open(name, placeId, heading) {
  try {
    building = await (await call("building", name ? { name } : {})).json();
  } catch (error) {
    if (error.status === 404 && name) return open();
    const isLocked = error.status === 401;
    const refusal = token ? "That is not this tour's token." : "This tour is private. Its owner has the token.";
    replace($("refusal"), isLocked ? refusal : explained(error));
    [$("gate").hidden, $("token").parentElement.hidden, $("token").required] = [false, !isLocked, isLocked];
    return $("token").focus();
  }
  if (token) sessionStorage.setItem("token", token);
  [$("gate").hidden, $("live").hidden, $("buildings").hidden] = [true, false, building.buildings.length < 2];
  places = new Map(building.places.map((place) => [place.id, place]));
  earlierWalks = [];
  // A robot's map has no photos, so the map takes their place.
  $("live").classList.toggle("has-grid", Boolean(building.grid));
  (building.grid ? $("viewer") : $("plan-tools")).after($("map"));
  plan = new Plan($("map"), $("floors"), building, pick);
  const title = building.name.replaceAll("_", " ");
  document.title = `${title} · roomwalk`;
  replace($("name"), title);
  replace($("buildings"), building.buildings.map((scan) => el("option", { value: scan, selected: scan === building.name }, scan)));
  replace($("places"), placeOptions());
  replace($("ideas"), el("p.note", {}, "Name a room or a thing, or give directions."), ideas());
  replace($("map-note"), [
    "Click a place.",
    !building.has_scale && " Not to scale.",
    building.map_is_known ? " The agent knows this map." : " The agent has no map.",
  ]);
  clearWalk();
  await standAt(places.get(placeId) ?? building.places[0], heading);
}

function openAsAddressed() {
  const query = new URLSearchParams(location.search);
  const [name, place, written] = ["building", "place", "heading"].map((key) => query.get(key));
  const heading = Number.isFinite(parseFloat(written)) ? parseFloat(written) : undefined;
  start(() => {
    if (!places?.has(place) || name !== building.name) return open(name, place, heading);
    clearWalk();
    return standAt(places.get(place), heading);
  });
}

function onSubmit(id, action) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

viewer = new Viewer($("viewer"), {
  fetchPhoto: async ({ id }) => createImageBitmap(await (await call("photo", { building: building.name, place: id })).blob()),
  titleOf: (id) => places.get(id).title,
  take,
  grab: () => ($("hint").hidden = true),
  look: () => {
    plan.stand(viewer.yaw + viewer.place.north, viewer.place);
    // Browsers limit how often an address may change.
    clearTimeout(turning);
    turning = setTimeout(() => activity.isWaiting || keepAddress(), 150);
  },
  photoState: showPhotoState,
});
onSubmit("gate", () => {
  token = $("token").value.trim() || token;
  openAsAddressed();
});
onSubmit("ask", () => {
  if (matchMedia("(pointer: coarse)").matches) $("command").blur(); // Or the keyboard hides the walk.
  follow($("command").value);
});
$("stop").addEventListener("click", stop);
addEventListener("keydown", ({ key }) => key === "Escape" && stop());
$("places").addEventListener("change", ({ target }) => pick(places.get(target.value)));
$("buildings").addEventListener("change", ({ target: { value } }) => start(() => {
  keepInHistory();
  return open(value);
}));
new ResizeObserver(() => plan?.redraw()).observe($("map"));
addEventListener("popstate", openAsAddressed);
openAsAddressed();
