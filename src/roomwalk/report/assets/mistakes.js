// Where an episode that failed went wrong: a step for each of its kinds of failure.

/** In the order of the steps. Kinds that point to the same thing share an entry. */
function mistakesOf(episode) {
  const { row, steps, reference, succeedsAt } = episode;
  const moves = steps.flatMap((step, index) => pairs([step.viewpoint, ...step.reached]).map(([from, to]) => ({ index, from, to })));
  const isRight = ({ from, to }) => pairs(reference).some(([start, end]) => start === from && end === to);
  const last = (text) => ({ index: steps.length - 1, text });
  const lastDecision = (text) => ({ index: steps.findLastIndex((step) => step.number), text });
  const departure = (move) =>
    move && {
      index: move.index,
      text: reference.includes(move.to) && reference.indexOf(move.to) < reference.indexOf(move.from) ? "turned back along the route" : "left the route",
    };
  const firstWrongTurn = () => departure(moves.find((move) => !isRight(move) && move.from !== reference.at(-1)));
  const finders = {
    error: () => last("met an error"),
    invalid_reply: () => last("got no valid reply"),
    not_found: () => lastDecision("said that there is no such place"),
    unsure: () => lastDecision("could not tell which place was meant"),
    not_understood: () => lastDecision("read no request to go anywhere"),
    passed_goal: () => ({ index: steps.findLastIndex((step) => succeedsAt(step.viewpoint)), text: "walked on, where a stop would have succeeded" }),
    right_way_pruned: () => ({ index: steps.findLastIndex((step) => isPruned(step, rightWayAt(episode, step))), text: "was not offered the right way" }),
    looped() {
      const back = moves.find(({ to }, number) => moves.slice(0, number + 1).some(({ from }) => from === to));
      return back && { index: back.index, text: "went back to where it had been" };
    },
    wrong_first_move: firstWrongTurn,
    stopped_early: () => lastDecision("stopped short of the goal"),
    out_of_steps: () => firstWrongTurn() ?? last("was on the route when the steps ran out"),
    // A detour that rejoined the route further on did not decide the episode.
    strayed: () => departure(moves.findLast((move, number) => number && isRight(moves[number - 1]) && !isRight(move) && move.from !== reference.at(-1))),
  };
  const mistakes = [];
  for (const kind of row.result === "error" ? ["error"] : row.failures) {
    const found = finders[kind]();
    if (!found || found.index < 0) continue;
    const same = mistakes.find(({ index, text }) => index === found.index && text === found.text);
    if (same) same.kinds.push(kind);
    else mistakes.push({ ...found, kinds: [kind] });
  }
  return mistakes.sort((a, b) => a.index - b.index);
}

/** The one that the list was filtered by; or else a missed stop, or else the earliest. */
function mistakeToOpen({ mistakes }, kind) {
  const of = (wanted) => mistakes.find(({ kinds }) => kinds.includes(wanted));
  return of(kind) ?? of("passed_goal") ?? mistakes[0];
}

const isPruned = (step, id) => step.pruned_sectors.includes(step.options.find((option) => option.id === id)?.sector);

/** What the reference path does from this step's place. Null if the place is not on it. */
function rightWayAt({ reference, goal }, { viewpoint }) {
  const position = reference.indexOf(viewpoint);
  return goal === null || position < 0 ? null : (reference[position + 1] ?? FINISHED);
}
