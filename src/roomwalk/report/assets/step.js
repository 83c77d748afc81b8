// One step: what was decided and by whom, from what, and the model's exact words.

const DECIDERS = new Map([["llm", "the language model"], ["scout", "the scout"], ["both", "the scout and the model"]]);
const ENDINGS = {
  finished: "The walk ends here",
  not_found: "No such place was found: the walk ends here",
  unsure: "Unsure which place is meant: the walk ends here",
  not_understood: "The command was not understood: the walk ends here",
  max_steps: "Out of steps: the walk ends here",
  invalid_reply: "No valid reply: the walk ends here",
  error: "An error ended the walk here",
};

const STAYS = {
  not_found: "no such place was found",
  unsure: "it is unsure which place is meant",
  not_understood: "the command was not understood",
  max_steps: "the steps have run out",
};
const CUT_SHORT = ["max_steps", "invalid_reply", "error"];

// A section that the reader opened stays open from step to step.
const opened = new Set();

function fold(name, aside, ...children) {
  const toggle = ({ target }) => (target.open ? opened.add(name) : opened.delete(name));
  const summary = el("summary", {}, name, el("span.aside", {}, aside));
  return el("details", { open: opened.has(name), toggle }, summary, children);
}

function stepPanel(episode, index) {
  const step = episode.steps[index];
  const view = { captions: [], objects: [], ...episode.plan.places[step.viewpoint].view };
  const section = (title, ...children) => el("section", {}, el("h3", {}, title), children);
  const remarks = [...step.warnings, blockage(episode, step), lostNotes(episode, step), index === episode.steps.length - 1 && episode.error];
  const why = whyNotLikeliest(episode, step);
  return [
    decision(episode, step),
    remarks.filter(Boolean).map((text) => el("p.notice", {}, text)),
    step.answer && !CUT_SHORT.includes(episode.row.end) && el("p.answer", {}, step.answer),
    step.choices.length > 0 && section("It offered these places", el("ul.offered", {}, step.choices.map((id) => el("li", {}, placeAndFloor(episode, id))))),
    step.thought && el("blockquote.thought", {}, step.thought),
    Object.entries(step.reply_fields).map(([name, text]) => section(name, el("p.field", {}, text))),
    photo(episode.plan, step),
    (view.summary || step.room) &&
      section("What it saw", el("p", {}, view.summary), step.room && el("p.note.room", {}, `Type of room, as the agent judges it: ${step.room}`)),
    !step.isArrival && el("div.choices", {}, compassFigure(step), choiceTable(episode, step)),
    step.choice_share != null && el("p.note.share", {}, `The options held ${percent(step.choice_share)} of the model's probability.`),
    why && el("p.note.why", {}, why),
    step.questions.length > 0 && section("Questions and answers", questions(step)),
    memories(episode, index, section),
    view.captions.length > 0 && fold("Captions by direction", "", captions(view, step)),
    step.exemplars.length > 0 &&
      fold("Exemplars", String(step.exemplars.length), el("ol", {}, step.exemplars.map((text) => el("li", {}, text)))),
    calls(episode, step),
  ];
}

function decisionTitle({ row, nameOf }, { choice, route, goesBack, partOf }) {
  if (choice == null) return ENDINGS[row.end];
  const destination = nameOf(route.at(-1) ?? "");
  if (partOf) return `Go on to ${destination}`;
  const through = route.slice(0, -1).map(nameOf).join(", ");
  const far = goesBack ? `Go back through ${through} to ${destination}` : `Walk ${route.length} moves to ${destination}`;
  const move = route.length > 1 ? far : `Go to ${destination}`;
  if (choice !== FINISHED) return move;
  const stop = route.length ? `${move}, and stop` : row.moves ? "Stop here" : "Stay here";
  return STAYS[row.end] ? `${stop}: ${STAYS[row.end]}` : stop;
}

function placeAndFloor({ plan, nameOf }, id) {
  const isNeeded = Object.hasOwn(plan.places, id) && floorsOf(plan).length > 1;
  return [nameOf(id), isNeeded && el("span.note", {}, ` ${floorTitle(plan, plan.places[id].floor)}`)];
}

function decision(episode, step) {
  const { plan, toGoal, nameOf } = episode;
  const left = toGoal?.get(step.viewpoint);
  const change = floorChange(plan, step);
  return el(
    "header.decision",
    {},
    el("h2", {}, decisionTitle(episode, step)),
    change && el("span.badge.warn.stairs", {}, `${change.arrow} ${change.word} to ${change.floor}`),
    step.confidence != null && el("span.badge.plain.confidence", {}, `${percent(step.confidence)} sure of the place`),
    step.decided_by && step.choice != null && el("span.badge.accent.decider", {}, `Decided by ${DECIDERS.get(step.decided_by) ?? step.decided_by}`),
    el(
      "p.note",
      {},
      `At ${plan.places[step.viewpoint].title ?? step.viewpoint}`,
      left != null && `, ${plan.has_scale ? `${decimal(left)} m` : plural(left, "hop")} from the goal`,
      step.partOf && `, on the way to ${nameOf(step.partOf.route.at(-1))} that step ${step.partOf.name} chose`,
    ),
  );
}

function blockage({ nameOf }, { viewpoint, route, arrived_at }) {
  if (arrived_at == null) return null;
  if (arrived_at === viewpoint) return `The move was blocked: it stayed at ${nameOf(viewpoint)}.`;
  return `It did not reach ${nameOf(route.at(-1))}: it ended up at ${nameOf(arrived_at)}.`;
}

/** Version 0.1 stored no notes for a step without a valid reply, which would read as no pruning. */
function lostNotes({ row }, step) {
  const { pruner = "none", exemplars } = report.header.settings;
  const isLost = (pruner !== "none" && !step.sector_scores.length && !step.pruned_sectors.length) || (exemplars > 0 && !step.exemplars.length);
  return row.end === "invalid_reply" && step.choice == null && isLost &&
    "This step's record lacks its pruning and exemplars. The exact prompt, below, shows what the model was given.";
}

function whyNotLikeliest({ row, plan, nameOf }, step) {
  const { probabilities, choice, decided_by } = step;
  const [best, chosen] = [likeliestId(step), chosenId(step)];
  if (choice == null || !(probabilities[best] > (probabilities[chosen] ?? 0))) return null;
  const { place, stops } = choicesOf(step).find(({ id }) => id === best) ?? { stops: true };
  const name = !stops ? nameOf(place) : place ? `A stop at ${nameOf(place)}` : "A stop here";
  const isStop = choice === FINISHED;
  const reasons = [
    [isStop && !stops && (row.end === "max_steps" || step.number === report.header.settings.max_steps), "this was the last step allowed, so it had to stop"],
    [isStop && DECLINED.includes(row.end), STAYS[row.end]],
    [Object.keys(step.advice).length && decided_by !== "scout", "those are the scout's odds, and the model's advice outweighed them"],
    [decided_by === "llm", "the model's reply named another option, and the reply decides"],
    [isStop && decided_by === "scout" && plan.has_scale, `a stop succeeds anywhere within ${plan.goal_radius} m of the goal, so the scout adds up the chances near each stop, and counts the walk to it`],
    [isStop && decided_by === "scout", "the scout weighs each stop's chance against the walk to it"],
    [step.thought, "it chose otherwise, for the reason above"],
    [true, "the agent chose otherwise, and recorded no reason"],
  ];
  return `${name} was likelier (${percent(probabilities[best])}), but ${reasons.find(([applies]) => applies)[1]}.`;
}

/** The panorama, turned so that the way taken is in the middle. */
function photo(plan, step) {
  if (!Object.hasOwn(plan.photos, step.viewpoint)) {
    return plan.has_pictures && el("p.note", {}, "This photo is left out. For more of them: roomwalk report RUN --photos N");
  }
  const src = `data:image/jpeg;base64,${plan.photos[step.viewpoint]}`;
  const choices = byImportance(choicesOf(step).filter((choice) => choice.option));
  const middle = choices.find((choice) => choice.isWay)?.option.heading;
  const across = (heading) => 50 + wrapped(heading - (middle ?? 0)) / 3.6;
  const seam = across(-step.heading);
  const [width, height] = [800, 178]; // The panorama at its smallest.
  const claim = spacer(width, height);
  const pin = (choice) => {
    const { heading, elevation } = choice.option;
    const x = Math.max(14, Math.min(width - 14, (width * across(heading)) / 100));
    const y = Math.max(32, Math.min(height - 14, height * (0.5 - elevation / 80)));
    const centres = [0, -1, 1, -2, 2, -3, 3].map((shift) => [x, y + 24 * shift]);
    const [left, top] = claim(24, 24, centres, { force: true });
    return el("span.pin", { style: `left:${(100 * left) / width}%;top:${(100 * top) / height}%` }, htmlTag(choice));
  };
  const side = (sector) => el("span.side", { style: `left:${Math.max(3, Math.min(97, across(45 * sector)))}%` }, SECTORS[sector]);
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
        [0, 2, 4, 6].map(side),
        choices.map(pin),
      ),
    ),
    el("figcaption.note", {}, middle != null && "The way taken is in the middle. ", "Scroll sideways to look round."),
  );
}

function compassFigure(step) {
  const scores = step.sector_scores.length ? "Numbers are the pruner's scores. " : "";
  const pruned = step.pruned_sectors.length ? "Hatched sectors were pruned." : "";
  return el("figure", {}, compass(step), el("figcaption.note", {}, scores + pruned || "The front is at the top."));
}

function choiceTable(episode, step) {
  const { row, nameOf, succeedsAt } = episode;
  const rightWay = rightWayAt(episode, step);
  const wouldSucceed = ({ stops, place }) => row.succeeded === false && stops && succeedsAt(place ?? step.viewpoint);
  const line = (choice) => {
    const { id, label, place, stops, option, isChosen, isWay, isPruned } = choice;
    const probability = step.probabilities[id];
    const words = step.attended_words[id];
    return el(
      `li.${isChosen ? "chosen" : ""}`,
      {},
      htmlTag(choice),
      el(
        "div",
        {},
        el("span.name", { title: id }, stops && (place ? "Stop at " : "Stop"), place && nameOf(place)),
        isChosen && el("span.badge.accent", {}, "chosen"),
        isWay && !isChosen && el("span.badge.accent", {}, step.goesBack ? "way back" : "way there"),
        id === rightWay && el("span.badge.good", {}, "reference"),
        wouldSucceed(choice) && el("span.badge.good.missed", {}, "would have succeeded"),
        isPruned && el("span.badge.warn", {}, "pruned"),
        place && el("p.note", {}, option ? bearing(option) : report.header.settings.map === "known" ? "on the map" : "seen earlier", label?.length > 2 && `, shown as ${label}`),
        step.advice[id] > 0 && el("p.note", {}, `The model gave it ${percent(step.advice[id])}`),
        words?.length > 0 && el("p.note", {}, `Leaned on: ${[...new Set(words)].join(", ")}`),
      ),
      probability != null && el("span.chance", {}, percent(probability), bar(100 * probability)),
    );
  };
  return el("ul.options", {}, choicesOf(step, Boolean(step.number) || wouldSucceed({ stops: true })).map(line));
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
    const choice = choices.find((offered) => offered.id === id);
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
  const entry = (step, number) => step.memory && el(`li.${number === index ? "new" : ""}`, {}, step.memory);
  const entries = steps.slice(0, index + 1).map(entry).filter(Boolean);
  return entries.length > 0 && section("Memory", el("ol.memory", {}, entries));
}

function captions(view, step) {
  const line = (name, sector) => {
    const stored = (frontSector(step) + sector) % 8;
    const objects = view.objects[stored] ?? [];
    return [
      [name, step.pruned_sectors.includes(sector) && el("p", {}, el("span.badge.warn", {}, "pruned"))],
      [view.captions[stored] || el("span.note", {}, "No caption"), objects.length > 0 && el("p.note", {}, objects.join(", "))],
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
    const purpose = call.purpose !== "action" ? call.purpose : call.option ? `another vote or an earlier choice, for ${episode.nameOf(call.option)}` : "a try that was not used";
    return el("div.call", {}, el("strong", {}, `${number + 1}. ${purpose}`), exchange(call));
  };
  return [
    step.prompt && fold("Exact prompt and reply", plural(episode.text(step.prompt).length, "character"), exchange(step)),
    step.other_calls.length > 0 && fold("Other calls to the model", String(step.other_calls.length), step.other_calls.map(other)),
  ];
}
