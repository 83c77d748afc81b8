// What every page has: its header, its theme, and an address that says what is on screen.

const THEME = "roomwalk-theme";

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const currentQuery = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (query) => `#${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;
const remember = (query) => history.replaceState(null, "", address(query));
const markBadges = (marks) => marks.map((mark) => el("span.badge.plain", {}, mark));

/** `choices` are pairs of a value and its text. `change` gets the new part of the query. */
function menu(name, label, choices, query, change) {
  return el(
    "select",
    { "aria-label": label, change: ({ target }) => change({ [name]: target.value }) },
    choices.map(([value, text]) => el("option", { value, selected: String(value) === (query[name] ?? "") }, text)),
  );
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // Some browsers give a file no storage.
  }
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = getComputedStyle(root).colorScheme === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME, root.dataset.theme));
}

function drawTop(title, subtitle, marks, tabs = []) {
  replace(
    document.getElementById("top"),
    el("div.identity", {}, el("span.brand", {}, "roomwalk"), el("h1", {}, title), el("span.note", {}, subtitle), markBadges(marks)),
    el("nav.tabs", {}, tabs, el("button.theme", { click: switchTheme, "aria-label": "Switch between light and dark" }, "◐")),
  );
}

const savedTheme = withStorage((storage) => storage.getItem(THEME));
if (savedTheme) document.documentElement.dataset.theme = savedTheme;
