// The episode list: search, filters and sorting.

const PAGE_ROWS = 100;

const LIST_COLUMNS = [
  { key: "id", title: "Episode" },
  { key: "result", title: "Result", classes: "result" },
  { key: "instruction", title: "Instruction", classes: "instruction" },
  { key: "building", title: "Building", classes: "wide" },
  { key: "moves", title: "Moves", classes: "number.wide", format: count },
  { key: "ne", title: `NE (${report.unit})`, classes: "number", format: decimal },
  { key: "spl", title: "SPL", classes: "number", format: decimal },
  { key: "ndtw", title: "nDTW", classes: "number.wide", format: decimal },
  { key: "tokens", title: "Tokens", classes: "number.wide", format: count },
].filter(({ key }) => report.rows.some((row) => row[key] || (row[key] === 0 && key !== "tokens")));

function matchingRows({ q = "", show, building, length, sort = "id" }) {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = report.rows.filter((row) => {
    const text = `${row.id} ${row.building} ${row.instruction}`.toLowerCase();
    return (
      (!show || row.results.includes(show) || (show === "failed" && row.succeeded === false)) &&
      (!building || row.building === building) &&
      (!length || row.length === Number(length)) &&
      words.every((word) => text.includes(word))
    );
  });
  const key = sort.replace(/^-/, "");
  const direction = key === sort ? 1 : -1;
  return rows.sort(({ [key]: a }, { [key]: b }) => {
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "number" ? a - b : naturally(a, b));
  });
}

// So that coming back from an episode finds the list as it was left.
let leftList = {};
let lastEpisode = null;

function listView(query) {
  const filters = () => JSON.stringify(["q", "show", "building", "length", "sort"].map((name) => query[name] || ""));
  const left = leftList.filters === filters() ? leftList : {};
  const lastSeen = matchingRows(query).findIndex(({ id }) => id === lastEpisode);
  const results = el("div.card.list");
  const tally = el("span.note", { role: "status" });
  let most = Math.max(left.most ?? PAGE_ROWS, lastSeen + 1);

  function change(changes) {
    remember(Object.assign(query, changes));
    drawHeader(query, false); // Its link to this list must have the new filters.
    most = PAGE_ROWS;
    draw();
  }

  function draw() {
    const rows = matchingRows(query);
    const showMore = () => {
      most += 5 * PAGE_ROWS;
      draw();
    };
    tally.textContent = `${count(rows.length)} of ${plural(report.rows.length, "episode")}`;
    replace(
      results,
      rows.length ? episodeTable(rows.slice(0, most), query, change) : el("p.empty", {}, "No episode matches."),
      rows.length > most && el("button.more", { click: showMore }, `Show more of the other ${count(rows.length - most)}`),
    );
  }

  draw();
  return {
    content: [el("div.filters", {}, filterControls(query, change), tally), results],
    start() {
      scrollTo(0, left.scrollY ?? 0);
      results.querySelectorAll("tbody a")[lastSeen]?.focus();
    },
    leave: () => (leftList = { filters: filters(), most, scrollY }),
  };
}

function filterControls(query, change) {
  const distinct = (key) => [...new Set(report.rows.flatMap((row) => row[key]))].sort(naturally);
  const choose = (name, label, choices) => menu(name, label, choices, query, change);
  return [
    el("input", {
      type: "search",
      "aria-label": "Search",
      placeholder: "Search instructions, ids and buildings",
      value: query.q,
      input: ({ target }) => change({ q: target.value }),
    }),
    choose("show", "Result", [
      ["", "Every result"],
      ["failed", "All failures"],
      ...distinct("results").filter((name) => name !== "failed").map((name) => [name, RESULTS[name].title]),
    ]),
    choose("building", "Building", [["", "Every building"], ...distinct("building").map((name) => [name, name])]),
    choose("length", "Path length", [
      ["", "Any path length"],
      ...distinct("length").filter(Boolean).map((moves) => [moves, plural(moves, "move")]),
    ]),
  ];
}

function episodeTable(rows, query, change) {
  const sort = query.sort || "id";
  const heading = ({ key, title, classes = "" }) => {
    const order = sort === key ? "ascending" : sort === `-${key}` && "descending";
    const click = () => {
      change({ sort: order === "ascending" ? `-${key}` : key });
      document.querySelector("[aria-sort] button").focus();
    };
    return el(`th.${classes}`, { "aria-sort": order }, el("button", { click }, title));
  };
  const line = (row) => {
    const href = address({ ...query, view: "", episode: row.id });
    const special = { id: el("a", { href }, row.id), result: resultBadges(row) };
    const click = ({ target }) => {
      if (!target.closest("a") && getSelection().isCollapsed) location.hash = href;
    };
    const cell = ({ key, classes = "", format = String }) =>
      el(`td.${classes}`, {}, special[key] ?? format(row[key]));
    return el("tr", { click }, LIST_COLUMNS.map(cell));
  };
  return el("table", {}, el("thead", {}, el("tr", {}, LIST_COLUMNS.map(heading))), el("tbody", {}, rows.map(line)));
}
