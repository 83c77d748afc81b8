// One step: what was decided and by whom, from what, and the model's exact words.

const DECIDERS = new Map([["llm", "the language model"], ["scout", "the scout"], ["both", "the scout and the model"]]);
const ENDINGS = {
  finished: "The walk ends here",
  max_steps: "Out of steps: the walk ends here",
  invalid_reply: "No valid reply: the walk ends here",
  error: "An error ended the walk here",
};

// A section that the reader opened stays open from step to step.
const opened = new Set();

function fold(name, aside, ...children) {
  const toggle = ({ target }) => (target.open ? opened.add(name) : opened.delete(name));
  const summary = el("summary", {}, name, el("span.aside", {}, aside));
  return el("details", { open: opened.has(name), toggle }, summary, children);
}

function stepPanel(episode, index) {
  const step = episode.steps[index];
  const view = episode.plan.places[step.viewpoint].view;
  const section = (title, ...children) => el("section", {}, el("h3", {}, title), children);
  return [
    decision(episode, step),
    step.warnings.map((warning) => el("p.notice", {}, warning)),
    episode.error && index === episode.steps.length - 1 && el("p.notice", {}, episode.error),
    step.thought && el("blockquote.thought", {}, step.thought),
    photo(episode.plan, step),
    section("What it saw", el("p", {}, view.summary)),
    !step.isArrival && el("div.choices", {}, compassFigure(step), choiceTable(episode, step)),
    step.questions.length > 0 && section("Questions and answers", questions(step)),
    memories(episode, index, section),
    fold("Captions by direction", "", captions(view, step)),
    step.exemplars.length > 0 &&
      fold("Exemplars", String(step.exemplars.length), el("ol", {}, step.exemplars.map((text) => el("li", {}, text)))),
    calls(episode, step),
  ];
}

function decision({ row, plan, toGoal }, step) {
  const destination = shortName(step.route.at(-1) ?? "");
  const through = step.route.slice(0, -1).map(shortName).join(", ");
  const move = through ? `Go back through ${through} to ${destination}` : `Go to ${destination}`;
  const stop = step.route.length ? `${move}, and stop` : "Stop here";
  const title = step.choice == null ? ENDINGS[row.end] : step.choice === FINISHED ? stop : move;
  const left = toGoal?.get(step.viewpoint);
  return el(
    "header.decision",
    {},
    el("h2", {}, title),
    step.decided_by && el("span.badge.accent", {}, `Decided by ${DECIDERS.get(step.decided_by) ?? step.decided_by}`),
    el(
      "p.note",
      {},
      `At ${step.viewpoint}`,
      left != null && `, ${plan.has_scale ? `${decimal(left)} m` : plural(left, "hop")} from the goal`,
    ),
  );
}

/** The panorama, turned so that the way the agent faces is in the middle. */
function photo(plan, step) {
  if (!Object.hasOwn(plan.photos, step.viewpoint)) {
    return plan.has_pictures && el("p.note", {}, "This photo is left out. For more of them: roomwalk report RUN --photos N");
  }
  const src = `data:image/jpeg;base64,${plan.photos[step.viewpoint]}`;
  const seam = (100 * ((((180 - step.heading) % 360) + 360) % 360)) / 360;
  const pin = (choice) => {
    const { heading, elevation } = choice.option;
    const top = Math.max(8, Math.min(92, 50 - (100 * elevation) / 80));
    return el("span.pin", { style: `left:${Math.max(1, Math.min(99, 50 + heading / 3.6))}%;top:${top}%` }, htmlTag(choice));
  };
  return el(
    "figure.photo",
    {},
    el(
      "div.window",
      { tabindex: 0, "aria-label": "Panorama" },
      el(
        "div.panorama",
        {},
        el("img", { src, alt: `The view from ${step.viewpoint}`, style: `left:${seam}%` }),
        el("img", { src, alt: "", style: `left:${seam - 100}%` }),
        choicesOf(step).filter((choice) => choice.option).map(pin),
      ),
    ),
    el("figcaption.note", {}, "The agent faces the middle. Scroll sideways to look round."),
  );
}

function compassFigure(step) {
  const scores = step.sector_scores.length ? "Numbers are the pruner's scores. " : "";
  const pruned = step.pruned_sectors.length ? "Hatched sectors were pruned." : "";
  return el("figure", {}, compass(step), el("figcaption.note", {}, scores + pruned || "The front is at the top."));
}

function choiceTable({ reference, goal }, step) {
  const position = reference.indexOf(step.viewpoint);
  const rightWay = goal === null || position < 0 ? null : (reference[position + 1] ?? FINISHED);
  const line = (choice) => {
    const { id, label, place, stops, option, isChosen, isPruned } = choice;
    const probability = step.probabilities[id];
    const words = step.attended_words[id];
    return el(
      `li.${isChosen ? "chosen" : ""}`,
      {},
      htmlTag(choice),
      el(
        "div",
        {},
        el("span.name", { title: id }, stops && (place ? "Stop at " : "Stop"), place && shortName(place)),
        isChosen && el("span.badge.accent", {}, "chosen"),
        id === rightWay && el("span.badge.good", {}, "reference"),
        isPruned && el("span.badge.warn", {}, "pruned"),
        place && el("p.note", {}, option ? bearing(option) : "seen earlier", label?.length > 2 && `, shown as ${label}`),
        step.advice[id] > 0 && el("p.note", {}, `The model gave it ${decimal(100 * step.advice[id], 0)}%`),
        words?.length > 0 && el("p.note", {}, `Leaned on: ${[...new Set(words)].join(", ")}`),
      ),
      probability != null && el("span.chance", {}, `${decimal(100 * probability, 0)}%`, bar(100 * probability)),
    );
  };
  return el("ul.options", {}, choicesOf(step).map(line));
}

function bearing({ heading, elevation, distance }) {
  const degrees = Math.round(Math.abs(heading));
  const turn = { 0: "dead ahead", 180: "straight back" }[degrees] ?? `${degrees}° ${heading > 0 ? "right" : "left"}`;
  if (distance == null) return turn;
  const slope = Math.abs(elevation) < 10 ? "" : elevation > 0 ? ", up" : ", down";
  return `${turn}${slope}, ${decimal(distance)} m`;
}

function questions(step) {
  const choices = choicesOf(step);
  const answer = (id, text) => {
    const choice = choices.find((each) => each.id === id);
    return text != null && el("dd", {}, choice ? htmlTag(choice) : `${shortName(id)}: `, el("span", {}, text));
  };
  return el(
    "dl.questions",
    {},
    step.questions.map((question, number) => [
      el("dt", {}, question),
      Object.entries(step.answers).map(([id, answers]) => answer(id, answers[number])),
    ]),
  );
}

function memories({ steps }, index, section) {
  const entry = (step, number) => step.memory && el(`li.${number === index ? "new" : ""}`, { value: number + 1 }, step.memory);
  const entries = steps.slice(0, index + 1).map(entry).filter(Boolean);
  return entries.length > 0 && section("Memory", el("ol.memory", {}, entries));
}

function captions(view, step) {
  const line = (name, sector) => {
    const stored = (frontSector(step) + sector) % 8;
    const objects = view.objects[stored] ?? [];
    return [
      [name, step.pruned_sectors.includes(sector) && el("p", {}, el("span.badge.warn", {}, "pruned"))],
      [view.captions[stored], objects.length > 0 && el("p.note", {}, objects.join(", "))],
    ];
  };
  return table(["Direction.tight", "Caption and nearby objects"], SECTORS.map(line));
}

function calls(episode, step) {
  const exchange = (call) =>
    [["Prompt", call.prompt], ["Reasoning", call.reasoning], ["Reply", call.reply]].map(
      ([title, lines]) => lines && [el("h3", {}, title), el(`pre.${title.toLowerCase()}`, { tabindex: 0 }, episode.text(lines))],
    );
  const other = (call, number) => {
    const purpose = call.purpose === "action" ? "an earlier try" : call.purpose;
    return el("div.call", {}, el("strong", {}, `${number + 1}. ${purpose}`), exchange(call));
  };
  return [
    step.prompt && fold("Exact prompt and reply", plural(episode.text(step.prompt).length, "character"), exchange(step)),
    step.other_calls.length > 0 && fold("Other calls to the model", String(step.other_calls.length), step.other_calls.map(other)),
  ];
}
