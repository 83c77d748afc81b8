// The header, and choosing the view from the address.

// Keys that an element needs for its own scrolling.
const SCROLL_KEYS = { pre: ["Home", "End"], ".window": ["Home", "End", "ArrowLeft", "ArrowRight"] };

let shown = {};
let latestRequest = 0;

function drawHeader(query, isOverview) {
  const { title, source, marks } = report.header;
  const tab = (text, href, isCurrent) => el("a", { href, "aria-current": isCurrent && "page" }, text);
  drawTop(title, source, marks, [
    tab("Overview", address({ view: "overview" }), isOverview),
    tab("Episodes", listAddress(query), !isOverview),
  ]);
}

async function viewOf(query) {
  if (!query.episode) return query.view === "episodes" ? listView(query) : { content: overviewView() };
  const row = report.rows.find(({ id }) => id === query.episode);
  if (!row) return { content: el("p.notice", {}, `This report has no episode ${query.episode}.`) };
  return episodeView(await loadEpisode(row), query);
}

async function show() {
  const request = ++latestRequest;
  const isOneWalk = !location.hash && report.rows.length === 1;
  const query = isOneWalk ? { episode: report.rows[0].id } : currentQuery();
  shown.leave?.();
  shown = {};
  const view = await viewOf(query);
  if (request !== latestRequest) return;
  drawHeader(query, !query.episode && query.view !== "episodes");
  replace(document.getElementById("view"), view.content);
  shown = view;
  lastEpisode = query.episode;
  scrollTo(0, 0);
  view.start?.();
}

addEventListener("keydown", (event) => {
  const isTaken = event.altKey || event.ctrlKey || event.metaKey || event.target.closest("input, select");
  const scrolls = Object.entries(SCROLL_KEYS).some(([selector, keys]) => keys.includes(event.key) && event.target.closest(selector));
  const action = shown.keys?.[event.key] ?? shown.keys?.[event.key.toLowerCase()];
  if (action && !isTaken && !scrolls) {
    event.preventDefault();
    action();
  }
});
addEventListener("hashchange", show);
history.scrollRestoration = "manual";
await show();
