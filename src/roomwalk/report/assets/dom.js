// Building elements. Text only ever enters the page as a text node, so markup in it stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** `name` is a tag with optional classes, as in "p.note". */
function create(namespace, name, attributes, children) {
  const [tag, ...classes] = name.split(".").filter(Boolean);
  const element = document.createElementNS(namespace, tag);
  if (classes.length) element.classList.add(...classes);
  return fill(element, attributes, children);
}

const el = (name, attributes = {}, ...children) =>
  create("http://www.w3.org/1999/xhtml", name, attributes, children);
const svg = (name, attributes = {}, ...children) =>
  create("http://www.w3.org/2000/svg", name, attributes, children);

function replace(parent, ...children) {
  parent.replaceChildren();
  fill(parent, {}, children);
}

const card = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);
const fact = (name, value) => el("div", {}, el("dt", {}, name), el("dd", {}, value));

/** A heading is "Title", or "Title.class.class" with classes for the whole column. */
function table(headings, rows) {
  const cells = (tag, contents) =>
    contents.map((content, column) =>
      el([tag, ...headings[column].split(".").slice(1)].join("."), {}, content),
    );
  const titles = headings.map((heading) => heading.split(".")[0]);
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, cells("th", titles))),
    el("tbody", {}, rows.map((row) => el("tr", {}, cells("td", row)))),
  );
}

/** A bar out of 100, with a whisker for the interval. */
function bar(percent, interval, tone = "") {
  const [low, high] = interval ?? [];
  return el(
    `span.bar.${tone}`,
    { "aria-hidden": true },
    el("span.filled", { style: `width:${Math.max(0, Math.min(100, percent))}%` }),
    interval && el("span.whisker", { style: `left:${low}%;width:${high - low}%` }),
  );
}

const count = (number) => Math.round(number).toLocaleString("en");
const decimal = (number, digits = 1) => (number == null ? "–" : number.toFixed(digits));
const percent = (share) => `${decimal(100 * share, 0)}%`;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const shortName = (id) => (/^[0-9a-f]{32}$/.test(id) ? id.slice(0, 8) : id);
const wrapped = (degrees) => ((((degrees + 180) % 360) + 360) % 360) - 180;

/**
 * Keeps labels off each other within `width` by `height`. The function that it returns takes a
 * label's size and possible centres, best first, and claims the first that is free, if any is.
 */
function spacer(width, height) {
  const taken = [];
  const isFree = ([x, y], across, down) =>
    Math.abs(x - width / 2) <= (width - across) / 2 &&
    Math.abs(y - height / 2) <= (height - down) / 2 &&
    taken.every((box) => Math.abs(x - box.x) >= (across + box.across) / 2 || Math.abs(y - box.y) >= (down + box.down) / 2);
  return (across, down, centres, { force = false } = {}) => {
    const centre = centres.find((point) => isFree(point, across, down)) ?? (force ? centres[0] : null);
    if (centre) taken.push({ x: centre[0], y: centre[1], across, down });
    return centre;
  };
}

/** The point `radius` away, `degrees` clockwise from straight up. */
function polar(radius, degrees) {
  const angle = (degrees * Math.PI) / 180;
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
}
