// The header, and choosing the view from the address.

let keys = NOTHING;
let latestRequest = 0;

function switchTheme() {
  const root = document.documentElement;
  const isDark = getComputedStyle(root).colorScheme === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
}

function drawHeader(query, isOverview) {
  const { title, source, marks } = report.header;
  const tab = (text, href, isCurrent) => el("a", { href, "aria-current": isCurrent && "page" }, text);
  replace(
    document.getElementById("top"),
    el(
      "div.identity",
      {},
      el("span.brand", {}, "roomwalk"),
      el("h1", {}, title),
      el("span.note", {}, source),
      marks.map((mark) => el("span.badge.plain", {}, mark)),
    ),
    el(
      "nav.tabs",
      {},
      tab("Overview", address({ view: "overview" }), isOverview),
      tab("Episodes", listAddress(query), !isOverview),
      el("button.theme", { click: switchTheme, "aria-label": "Switch between light and dark" }, "◐"),
    ),
  );
}

async function viewOf(query) {
  if (!query.episode) {
    return { content: query.view === "episodes" ? listView(query) : overviewView() };
  }
  const row = report.rows.find(({ id }) => id === query.episode);
  if (!row) return { content: el("p.notice", {}, `This report has no episode ${query.episode}.`) };
  return episodeView(await loadEpisode(row), query);
}

async function show() {
  const request = ++latestRequest;
  const isOneWalk = !location.hash && report.rows.length === 1;
  const query = isOneWalk ? { episode: report.rows[0].id } : currentQuery();
  keys = NOTHING;
  const view = await viewOf(query);
  if (request !== latestRequest) return;
  drawHeader(query, !query.episode && query.view !== "episodes");
  replace(document.getElementById("view"), view.content);
  keys = view.keys ?? NOTHING;
  view.start?.();
  scrollTo(0, 0);
}

addEventListener("keydown", (event) => {
  const isTaken = event.altKey || event.ctrlKey || event.metaKey || event.target.closest("input, select, .window");
  const action = keys[event.key] ?? keys[event.key.toLowerCase()];
  if (action && !isTaken) {
    event.preventDefault();
    action();
  }
});
addEventListener("hashchange", show);
await show();
