"use strict";
const byId = (id) => document.getElementById(id);
const given = JSON.parse(byId("tour").textContent);

// ---- The tour ----
// It is one flat map, so that two versions can be compared entry by entry. A room's id is its photo.
//   ["start"]: id    ["name", id]: text    ["floor", id]: number
//   ["link", from, to]: {yaw, pitch}       ["fields", id]: what the page does not edit
const key = (...parts) => JSON.stringify(parts);
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const folded = (name) => name.toUpperCase().toLowerCase().normalize();
const wrapped = (yaw) => (Math.abs(yaw) <= 180 ? yaw : (((yaw % 360) + 540) % 360) - 180);

function idsOf(rooms) {
  const ids = [];
  for (const { fields } of rooms) {
    let id = String(fields.photo ?? fields.skybox);
    while (ids.includes(id)) id += "/again";
    ids.push(id);
  }
  return ids;
}

function flattened(rooms, startName) {
  const ids = idsOf(rooms);
  const idOf = (name) => ids[rooms.findIndex((room) => room.name === name)];
  const tour = { [key("start")]: idOf(startName) ?? ids[0] };
  rooms.forEach(({ name, fields: { links, floor, ...fields } }, index) => {
    const id = ids[index];
    tour[key("name", id)] = name;
    tour[key("fields", id)] = fields;
    if (floor !== undefined) tour[key("floor", id)] = floor;
    for (const [end, { yaw, pitch }] of Object.entries(links ?? {})) {
      const angles = yaw === undefined ? {} : { yaw: wrapped(yaw), pitch: pitch ?? 0 };
      if (idOf(end)) tour[key("link", id, idOf(end))] = angles;
    }
  });
  return tour;
}

const roomsOf = (tour) =>
  Object.keys(tour).map((entry) => JSON.parse(entry)).filter(([kind]) => kind === "name").map(([, id]) => id);

// Merged versions may disagree: this drops what belongs to no room, and makes the names differ.
function mended(tour) {
  const rooms = new Set(roomsOf(tour));
  const kept = Object.fromEntries(
    Object.entries(tour).filter(([entry]) => JSON.parse(entry).slice(1).every((id) => rooms.has(id))));
  const taken = new Set();
  for (const id of rooms) {
    const wanted = kept[key("name", id)];
    let name = wanted;
    for (let count = 2; taken.has(folded(name)); count++) name = `${wanted} ${count}`;
    taken.add(folded((kept[key("name", id)] = name)));
  }
  if (!rooms.has(kept[key("start")])) kept[key("start")] = [...rooms][0];
  return kept;
}

const inFile = mended(flattened(given.rooms, given.header.start));
const previews = new Map(idsOf(given.rooms).map((id, index) => [id, given.rooms[index].preview]));
let tour = inFile;
let rooms = roomsOf(tour);
let linksFrom = new Map();

const nameOf = (id) => tour[key("name", id)];
const linkOf = (from, to) => tour[key("link", from, to)];
const endsOf = (id) => linksFrom.get(id) ?? [];
// With positions, every link is two-way and needs no angle.
const hasPosition = (id) => "position" in tour[key("fields", id)];
const owedWaysBack = (id) => (hasPosition(id) ? [] : rooms.filter((from) => linkOf(from, id) && !linkOf(id, from)));
const isUnlinked = (id) => !endsOf(id).length && !rooms.some((from) => linkOf(from, id));
const differs = (one, other) => Object.keys({ ...one, ...other }).some((entry) => !same(one[entry], other[entry]));

function setTour(next) {
  tour = mended(next);
  rooms = roomsOf(tour);
  linksFrom = new Map(rooms.map((id) => [id, []]));
  for (const [kind, from, to] of Object.keys(tour).map((entry) => JSON.parse(entry))) {
    if (kind === "link") linksFrom.get(from).push(to);
  }
}

function unreached() {
  const reached = new Set([tour[key("start")]]);
  for (const id of reached) {
    const ways = hasPosition(id) ? rooms.filter((from) => linkOf(from, id)) : [];
    for (const end of [...endsOf(id), ...ways]) reached.add(end);
  }
  return rooms.filter((id) => !reached.has(id));
}

// ---- The tour file ----
// A JSON value is also a YAML value, whatever characters it holds.
function asYaml() {
  const lines = (values, indent) =>
    Object.entries(values).map(([name, value]) => `${indent}${name}: ${JSON.stringify(value)}`);
  return [
    ...lines({ ...given.header, start: nameOf(tour[key("start")]) }, ""),
    "viewpoints:",
    ...rooms.flatMap((id) => [
      `  ${JSON.stringify(nameOf(id))}:`,
      ...lines(tour[key("fields", id)], "    "),
      ...(key("floor", id) in tour ? lines({ floor: tour[key("floor", id)] }, "    ") : []),
      endsOf(id).length ? "    links:" : "    links: {}",
      ...endsOf(id).map((end) => `      ${JSON.stringify(nameOf(end))}: ${JSON.stringify(linkOf(id, end))}`),
    ]),
    "",
  ].join("\n");
}

// Reads the YAML that this page and perceive write: nested maps, one key a line. The rest throws.
function parseYaml(text) {
  const plain = /^[^-?:,[\]{}#&*!|>'"%@`](?!.*(: | #)).*$/;
  const scalar = (written) => {
    try {
      return JSON.parse(written);
    } catch (error) {
      if (plain.test(written)) return written;
      throw error;
    }
  };
  const top = new Map();
  const open = [{ indent: -1, map: top }];
  for (const line of text.split(/\r?\n/).filter((line) => !/^\s*(#|$)/.test(line))) {
    const [, spaces, name, value] = line.trimEnd().match(/^( *)("(?:[^"\\]|\\.)*"|[^"\s].*?):(?: +(.+))?$/);
    while (open.at(-1).indent >= spaces.length) open.pop();
    const entry = value === undefined ? new Map() : scalar(value);
    open.at(-1).map.set(name.startsWith('"') ? JSON.parse(name) : name.match(plain)[0], entry);
    open.push({ indent: spaces.length, map: entry });
  }
  return top;
}

function readTourFile(text) {
  const asObject = (value) =>
    (value instanceof Map ? Object.fromEntries([...value].map(([name, inner]) => [name, asObject(inner)])) : value);
  const top = parseYaml(text);
  const listed = [...top.get("viewpoints")].map(([name, fields]) => ({ name, fields: asObject(fields) }));
  for (const { fields } of listed) {
    for (const [end, at] of Object.entries(fields.links ?? {})) {
      const angles = (fields.links[end] = typeof at === "number" ? { yaw: at } : at);
      const isKnown = ([name, angle]) => ["yaw", "pitch"].includes(name) && Number.isFinite(angle);
      if (!listed.some(({ name }) => name === end) || !Object.entries(angles).every(isKnown)) throw new Error();
    }
  }
  return flattened(listed, String(top.get("start")));
}

// ---- Unsaved work ----
// The browser keeps it, with each version that the tour file may hold: the one that the page was
// made from, and those saved or opened since. If perceive then makes the page from a changed file,
// the work still applies to every entry that is as in one of those versions.
const storageKey = `roomwalk-links-v2-${given.id}`;
let versions = [inFile];
let isKept = true;

function keepDraft() {
  try {
    localStorage.setItem(storageKey, JSON.stringify({ versions, tour, here }));
    isKept = true;
  } catch {
    isKept = false;
  }
}

function restoreDraft() {
  let draft = null;
  try {
    draft = JSON.parse(localStorage.getItem(storageKey));
  } catch {
    // This browser keeps nothing for the page.
  }
  if (!draft) return;
  const merged = {};
  for (const entry of Object.keys({ ...inFile, ...draft.tour })) {
    const isUntouched = draft.versions.some((version) => same(version[entry], inFile[entry]));
    const value = isUntouched ? draft.tour[entry] : inFile[entry];
    if (value !== undefined) merged[entry] = value;
  }
  for (const id of roomsOf(merged)) merged[key("fields", id)] ??= draft.tour[key("fields", id)] ?? inFile[key("fields", id)];
  if (roomsOf(merged).length) setTour(merged);
  versions = differs(draft.versions[0], inFile) ? [inFile] : draft.versions;
  here = draft.here;
}

// ---- Changes ----
const past = [];
const future = [];
let here = null;
// What the next click is for. One of: null; {is: "destination", angles}; {is: "way back", to}; {is: "link", to}.
let step = null;
let problem = "";
let message = "";
// Typing in one field, or dragging one pin, is undone as one change.
let lastGesture = null;

function replaceTour(next, gesture = null) {
  if (!gesture || gesture !== lastGesture) past.push({ tour, here });
  future.length = 0;
  lastGesture = gesture;
  message = "";
  setTour(next);
}

function change(entries, gesture) {
  const next = Object.entries({ ...tour, ...entries }).filter(([, value]) => value !== undefined);
  replaceTour(Object.fromEntries(next), gesture);
}

function travel(from, to) {
  if (!from.length) return;
  to.push({ tour, here });
  const state = from.pop();
  setTour(state.tour);
  message = "";
  visit(state.here);
}

function visit(id, nextStep = null) {
  here = rooms.includes(id) ? id : tour[key("start")];
  [step, problem, lastGesture] = [nextStep, "", null];
  byId("name").value = nameOf(here);
  byId("name").setCustomValidity("");
  byId("floor").value = tour[key("floor", here)] ?? "";
  show();
}

function markDoor(angles) {
  if (step?.is === "way back") {
    change({ [key("link", here, step.to)]: angles });
    step = null;
    show();
    byId("name").select();
  } else {
    step = { is: "destination", angles };
    show();
  }
}

function chooseRoom(id) {
  if (step?.is !== "destination") return visit(id);
  const from = here;
  change({ [key("link", from, id)]: step.angles });
  if (!owedWaysBack(id).includes(from) || !previews.get(id)) return visit(from);
  visit(id, { is: "way back", to: from });
  byId("add").focus({ preventScroll: true });
}

function anglesAt({ clientX, clientY }) {
  const box = byId("photo").getBoundingClientRect();
  const { across, down, centrePitch } = previews.get(here);
  const share = (offset, length) => Math.min(Math.max(offset / length, 0), 1) - 0.5;
  return {
    yaw: Math.round(share(clientX - box.left, box.width) * across),
    pitch: Math.round(centrePitch - share(clientY - box.top, box.height) * down),
  };
}

// ---- Drawing ----
// Names reach the page only as text nodes and properties, never as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Elements are kept between drawings, so that the keyboard and a dragged pin stay where they are.
function reconcile(parent, ids, create, update, fixed = []) {
  const kept = (parent.kept ??= new Map());
  const wanted = ids.map((id) => kept.get(id) ?? kept.set(id, create(id)).get(id));
  wanted.forEach((element, index) => update(element, ids[index]));
  const children = [...wanted, ...fixed];
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

const NEW_PIN = Symbol("a door whose destination is still to be chosen");
const anglesOfPin = (end) => (end === NEW_PIN ? step.angles : linkOf(here, end));

function selectLink(end) {
  if (end !== NEW_PIN) step = { is: "link", to: end };
  show();
}

function movePin(end, angles, gesture) {
  if (end === NEW_PIN) step.angles = angles;
  else change({ [key("link", here, end)]: angles }, gesture);
  selectLink(end);
}

function makePin(end) {
  const pin = make("button", { className: "pin", onclick: () => selectLink(end) }, make("span", { className: "one-line" }));
  let press = null;
  pin.onpointerdown = (event) => pin.setPointerCapture((press = event).pointerId);
  pin.onlostpointercapture = () => (press = null);
  pin.onpointermove = (event) => {
    if (press && Math.hypot(event.x - press.x, event.y - press.y) >= 4) movePin(end, anglesAt(event), press);
  };
  pin.onkeydown = (event) => {
    const move = { ArrowLeft: [-5, 0], ArrowRight: [5, 0], ArrowUp: [0, 5], ArrowDown: [0, -5] }[event.key];
    if (!move) return;
    event.preventDefault();
    const { yaw, pitch } = anglesOfPin(end);
    movePin(end, { yaw: wrapped(yaw + move[0]), pitch: Math.min(Math.max(pitch + move[1], -90), 90) }, pin);
  };
  return pin;
}

function showPhoto() {
  const preview = previews.get(here);
  byId("stage").hidden = byId("add").hidden = !preview;
  if (preview && byId("photo").shown !== preview) {
    Object.assign(byId("photo"), { src: preview.source, shown: preview });
    byId("stage").style.setProperty("--shape", preview.across / preview.down);
  }
  const ends = endsOf(here).filter((end) => preview && "yaw" in linkOf(here, end));
  reconcile(byId("pins"), step?.is === "destination" ? [...ends, NEW_PIN] : ends, makePin, (pin, end) => {
    const { yaw, pitch } = anglesOfPin(end);
    const across = Math.min(Math.max(yaw / preview.across + 0.5, 0), 1);
    pin.style.left = `${across * 100}%`;
    pin.style.top = `${(0.5 - (pitch - preview.centrePitch) / preview.down) * 100}%`;
    pin.style.setProperty("--shift", across < 0.08 ? "-13px" : across > 0.92 ? "calc(13px - 100%)" : "-50%");
    pin.classList.toggle("chosen", end === NEW_PIN || (step?.is === "link" && step.to === end));
    pin.firstChild.textContent = end === NEW_PIN ? "Leads to?" : nameOf(end);
  });
  const makeChip = (end) => make("button", { className: "one-line", onclick: () => selectLink(end) });
  reconcile(byId("links"), endsOf(here), makeChip, (chip, end) => {
    chip.textContent = `To ${nameOf(end)}`;
    chip.ariaPressed = String(step?.is === "link" && step.to === end);
  }, [byId("add")]);
}

function makeRoomButton(id) {
  const source = previews.get(id)?.source;
  return make("button", { onclick: () => chooseRoom(id) },
    source ? make("img", { src: source, alt: "" }) : make("span", { className: "no-photo" }),
    make("span", { className: "name" }), make("small", {}));
}

function showRooms() {
  const isChoosing = step?.is === "destination";
  const isTaken = (id) => isChoosing && (id === here || Boolean(linkOf(here, id)));
  const ranks = new Map(rooms.map((id) => [id, !isChoosing || isUnlinked(id) ? 0 : 1]));
  for (const id of rooms.filter(isTaken)) ranks.set(id, 2);
  const ordered = [...rooms].sort((one, other) => ranks.get(one) - ranks.get(other));
  byId("rooms").className = isChoosing ? "asking" : "";
  reconcile(byId("rooms"), ordered, makeRoomButton, (button, id) => {
    const count = endsOf(id).length;
    const toDo = (!previews.get(id) && "photo is missing") || (isUnlinked(id) && "not linked")
      || (owedWaysBack(id).length && "needs a way back");
    Object.assign(button, { title: nameOf(id), disabled: isTaken(id), ariaCurrent: String(id === here) });
    button.children[1].textContent = nameOf(id);
    button.children[2].textContent = toDo || `${count} link${count === 1 ? "" : "s"}`;
    button.children[2].classList.toggle("to-do", Boolean(toDo));
  });
}

function instruction() {
  if (problem) return problem;
  if (step?.is === "destination") return "Where does this lead? Click that room's thumbnail.";
  if (step?.is === "way back") return `You are now in ${nameOf(here)}. Click the way back to ${nameOf(step.to)}.`;
  if (step?.is === "link") return `This leads to ${nameOf(step.to)}. Drag the pin to move it.`;
  if (!previews.get(here)) return "This room's photo is missing or cannot be read. Put it back, or remove the room.";
  const owed = owedWaysBack(here).map(nameOf).join(", ");
  return `Click a door or an opening in the photo.${owed && ` There is no way back yet to ${owed}.`}`;
}

function progress() {
  const toDo = [
    ["Rooms not yet reached", unreached().length],
    ["Ways back missing", rooms.flatMap(owedWaysBack).length],
  ].filter(([, count]) => count).map(([what, count]) => `${what}: ${count}.`);
  const state = toDo.join(" ") || "Every room is linked both ways.";
  return differs(tour, versions.at(-1)) ? `${state} Not saved yet.` : state;
}

function show() {
  keepDraft();
  const isAsking = ["destination", "way back"].includes(step?.is);
  const other = previews.get(step?.to);
  byId("status").textContent = message || progress();
  byId("undo").disabled = !past.length;
  byId("redo").disabled = !future.length;
  byId("start").checked = here === tour[key("start")];
  byId("remove-room").disabled = rooms.length === 1;
  byId("step").className = `row ${problem ? "problem" : isAsking ? "asking" : ""}`;
  byId("step-photo").hidden = !other;
  if (other) byId("step-photo").src = other.source;
  byId("instruction").textContent = instruction();
  byId("follow").hidden = byId("remove-link").hidden = step?.is !== "link";
  byId("cancel").hidden = !isAsking;
  byId("cancel").textContent = step?.is === "way back" ? "Skip" : "Cancel";
  showPhoto();
  showRooms();
}

// ---- Controls ----
// The first click of a double click may put something else under the pointer.
addEventListener("click", (event) => {
  if (event.detail > 1 && !event.target.closest("#undo, #redo, input")) event.stopPropagation();
}, { capture: true });

byId("photo").onclick = (event) => markDoor(anglesAt(event));
byId("add").onclick = () => {
  const end = step?.is === "way back" ? step.to : NEW_PIN;
  markDoor({ yaw: 0, pitch: Math.round(previews.get(here).centrePitch) });
  byId("pins").kept.get(end).focus();
};
byId("cancel").onclick = () => visit(here);
byId("follow").onclick = () => visit(step.to);
byId("remove-link").onclick = () => {
  change({ [key("link", here, step.to)]: undefined });
  visit(here);
  byId("add").focus();
};
byId("remove-room").onclick = () => {
  change({ [key("name", here)]: undefined });
  visit(null);
};
byId("start").onchange = () => {
  change({ [key("start")]: here });
  show();
};
byId("undo").onclick = () => travel(past, future);
byId("redo").onclick = () => travel(future, past);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") visit(here);
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  byId(event.shiftKey ? "redo" : "undo").click();
});

// While a field holds something that is refused, the tour keeps what it had before the typing.
function onTyping(field, read) {
  const input = byId(field);
  input.onblur = () => (lastGesture = null);
  input.oninput = () => {
    const entry = key(field, here);
    const before = (lastGesture === input ? past.at(-1).tour : tour)[entry];
    const typed = read(input);
    problem = typed.problem ?? "";
    change({ [entry]: problem ? before : typed.value }, input);
    show();
  };
}

onTyping("name", (input) => {
  const name = input.value.trim().replace(/\s+/g, " ").normalize();
  const visible = name.replace(/[\u200c\u200d]/g, "");
  const refusal = (!visible && "Give this room a name.")
    || (/\p{C}/u.test(visible) && "That name has an invisible character.")
    || (rooms.some((id) => id !== here && folded(nameOf(id)) === folded(name)) && "Another room has that name.");
  input.setCustomValidity(refusal || "");
  return refusal ? { problem: refusal } : { value: name };
});
onTyping("floor", (input) => (input.validity.valid
  ? { value: input.value === "" ? undefined : input.valueAsNumber }
  : { problem: "A floor is a whole number: 0 is the ground floor, and -1 the basement." }));

byId("save").onclick = () => {
  const refused = document.querySelector("input:invalid");
  if (refused) {
    message = `Not saved. Correct the room's ${refused.id} first.`;
    refused.focus();
  } else {
    const href = URL.createObjectURL(new Blob([asYaml()], { type: "text/yaml" }));
    make("a", { href, download: "tour.yaml" }).click();
    versions.push(tour);
    const folder = decodeURIComponent(new URL(".", location).pathname).replace(/^\/(?=\w:)|\/$/g, "");
    message = `Saved to your downloads. Next, run: roomwalk perceive THAT_FILE --out "${folder}"`;
  }
  show();
};

byId("open").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  const text = await file.text();
  target.value = "";
  let opened;
  try {
    opened = readTourFile(text);
  } catch {
    message = `${file.name} is not as this page saves it. Give it to roomwalk perceive with --link-page, then reload.`;
    return show();
  }
  if (!roomsOf(opened).some((id) => previews.has(id))) {
    message = `${file.name} is a tour of other photos.`;
    return show();
  }
  // Photos that were added since the file was saved stay, as rooms with no links.
  const added = Object.entries(tour).filter(([entry]) => {
    const [kind, id] = JSON.parse(entry);
    return ["name", "floor", "fields"].includes(kind) && !(key("name", id) in opened);
  });
  replaceTour({ ...opened, ...Object.fromEntries(added) });
  versions.push(opened);
  message = `Opened ${file.name}.`;
  visit(here);
};

addEventListener("beforeunload", (event) => !isKept && differs(tour, versions.at(-1)) && event.preventDefault());
// The same page in another tab has changed the tour.
addEventListener("storage", (event) => {
  const draft = event.key === storageKey && JSON.parse(event.newValue);
  if (!draft || differs(draft.versions[0], inFile) || !differs(draft.tour, tour)) return;
  replaceTour(draft.tour);
  versions = draft.versions;
  visit(here);
});

setTour(inFile);
restoreDraft();
if (differs(tour, inFile)) past.push({ tour: inFile, here });
visit(here);
byId("name").select();
