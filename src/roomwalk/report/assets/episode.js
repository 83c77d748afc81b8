// One episode: the instruction, the map, and stepping through the walk.

/** Returns the view's elements, its keys, and what to do once it is on screen. */
function episodeView(episode, query) {
  const { row, steps, plan, mistakes } = episode;
  const instruction = el("p.instruction");
  const strip = el("nav.steps", { "aria-label": "Steps" });
  const mapTools = el("div.tools");
  const drawing = el("div");
  const panel = el("div.card.step", { "aria-live": "polite" });
  const view = { floor: 0, whole: false };
  let index = 0;

  function drawMap(changes) {
    Object.assign(view, changes);
    keepingFocus(mapTools, () => replace(mapTools, floorButtons(episode, view, drawMap)));
    replace(drawing, floorMap(episode, index, view, goToStep));
  }

  function goToStep(wanted) {
    index = Math.max(0, Math.min(steps.length - 1, wanted));
    const step = steps[index];
    remember({ ...query, step: step.name });
    replace(instruction, highlighted(row.instruction, step.attended_words[chosenId(step)] ?? []));
    keepingFocus(strip, () => replace(strip, stepButtons(episode, index, goToStep)));
    replace(panel, stepPanel(episode, index));
    drawMap({ floor: plan.places[step.viewpoint].floor });
    const current = strip.querySelector("[aria-current]");
    strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.offsetWidth) / 2;
    const photoWindow = panel.querySelector(".window");
    if (photoWindow) photoWindow.scrollLeft = (photoWindow.scrollWidth - photoWindow.clientWidth) / 2;
  }

  const listed = matchingRows(query);
  const position = listed.indexOf(row);
  const [previous, next] = [-1, 1].map((offset) => {
    const other = position >= 0 && listed[position + offset];
    return other && address({ ...query, episode: other.id, step: "" });
  });
  const follow = (href) => href && location.assign(href);

  return {
    content: [
      episodeHeading(row, previous, next),
      instruction,
      mistakes.length > 0 && el("div.mistakes", {}, mistakes.map(({ index, text }) => el("p.mistake", {}, el("button", { click: () => goToStep(index) }, stepTitle(steps[index])), ` ${text}.`))),
      el("div.stepper", {}, strip, el("p.note.keys", {}, el("kbd", {}, "←"), el("kbd", {}, "→"), " steps ", el("kbd", {}, "K"), el("kbd", {}, "J"), " episodes")),
      el("div.stage", {}, el("div.card.plan", {}, mapTools, drawing, mapLegend(episode)), panel),
    ],
    keys: {
      ArrowLeft: () => goToStep(index - 1),
      ArrowRight: () => goToStep(index + 1),
      Home: () => goToStep(0),
      End: () => goToStep(steps.length - 1),
      k: () => follow(previous),
      j: () => follow(next),
      Escape: () => follow(listAddress(query)),
    },
    start: () => goToStep(query.step ? indexOfStep(steps, query.step) : (mistakeToOpen(episode, query.show)?.index ?? 0)),
  };
}

const stepTitle = (step) => (step.isArrival ? "The walk" : `Step ${step.name}`);

function indexOfStep(steps, name) {
  const index = steps.findIndex((step) => step.name === name);
  return index >= 0 ? index : Number(name) > 1 ? steps.length - 1 : 0;
}

const listAddress = (query) => address({ ...query, view: "episodes", episode: "", step: "" });

/** Redrawing a row of buttons must not throw a keyboard user out of it. */
function keepingFocus(parent, redraw) {
  const buttons = () => [...parent.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  redraw();
  buttons()[focused]?.focus();
}

function episodeHeading(row, previous, next) {
  const word = (text) => el("span.wide", {}, text);
  const turn = (href, text, which) => href && el("a.button", { href, "aria-label": `${which} episode` }, text);
  return el(
    "div.episode-heading",
    {},
    el("h2", {}, `Episode ${row.id}`),
    resultBadges(row),
    el(
      "dl.facts",
      {},
      fact("Building", row.building),
      row.ne != null && [
        fact("NE", `${decimal(row.ne)} ${report.unit}`),
        fact("TL", `${decimal(row.tl)} ${report.unit}`),
        fact("SPL", decimal(row.spl)),
        fact("nDTW", decimal(row.ndtw)),
      ],
      row.tokens > 0 && fact("Tokens", count(row.tokens)),
    ),
    el("div.turns", {}, turn(previous, ["‹", word(" Previous")], "Previous"), turn(next, [word("Next "), "›"], "Next")),
  );
}

function stepButtons({ steps, plan, mistakes }, index, goToStep) {
  const arrow = (text, label, target) =>
    el("button", { "aria-label": label, "aria-disabled": !steps[target], click: () => goToStep(target) }, text);
  const numbered = (step, number) => {
    const change = floorChange(plan, step);
    const wrong = mistakes.filter((mistake) => mistake.index === number).map(({ text }) => text);
    const isMistake = wrong.length > 0;
    const hints = [...wrong, change && `${change.word.toLowerCase()} to ${change.floor}`];
    return el(
      `button.${isMistake ? "wrong" : ""}`,
      { "aria-current": number === index && "step", title: hints.filter(Boolean).join("; ") || null, click: () => goToStep(number) },
      isMistake && "✕ ",
      step.isArrival ? "End" : step.name,
      change?.arrow,
    );
  };
  return [arrow("←", "Previous step", index - 1), steps.map(numbered), arrow("→", "Next step", index + 1)];
}

/** The instruction, with the words marked that the choice leaned on. */
function highlighted(instruction, words) {
  const wanted = new Set(words.map((word) => word.toLowerCase()));
  return instruction
    .split(/([\p{L}\p{N}]+)/u)
    .map((piece) => (wanted.has(piece.toLowerCase()) ? el("mark", {}, piece) : piece));
}
