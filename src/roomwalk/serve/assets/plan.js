// The map of one floor: where the visitor stands and looks, and the walk.

const MARGIN = 22;
const [LETTER_WIDTH, LINE_HEIGHT] = [5.8, 12];
const CORRIDOR_METRES = 2.3;
const [MOST_NAMED, MOST_FRAMED, MOST_DOTS] = [40, 100, 600];

const span = (values) => Math.max(...values) - Math.min(...values);
const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;

export class Plan {
  path = [];
  heading = 0;
  pixel = () => [0, 0];
  redraw = () => {};
  #you = svg("g.agent", {}, svg("path.gaze", { d: `M0 0L${polar(34, -42)}A34 34 0 0 1 ${polar(34, 42)}z` }), svg("circle", { r: 6.5 }));

  constructor(element, floorButtons, { places, has_scale, floors, grid }, pick) {
    Object.assign(this, { element, floorButtons, places, has_scale, floors, grid, pick });
    this.floorOf = new Map(places.map(({ id, floor }) => [id, floor]));
    // Turned so that it fills the frame. Walls that were measured stay square to it.
    const turns = grid ? [0] : has_scale ? [0, 90] : [0, 30, 60, 90, 120, 150];
    this.turn = turns.reduce((best, turn) => (this.#fit(places, turn).scale > 1.05 * this.#fit(places, best).scale ? turn : best));
  }

  /** In the screen's pixels, so that names keep their size. A large map is magnified a little. */
  get size() {
    const { clientWidth: width, clientHeight: height } = this.element;
    return [width, height].map((pixels) => pixels / (width < 600 ? 1 : 1.3));
  }

  /** The scale at which `framed` fill the frame, and the pixel of any place at that scale. */
  #fit(framed, turn) {
    const turned = ({ x, y }) => polar(Math.hypot(x, y), (Math.atan2(x, y) * 180) / Math.PI + turn);
    const [xs, ys] = [0, 1].map((axis) => framed.map((place) => turned(place)[axis]));
    const { size } = this;
    const [across, down] = this.grid ? [MARGIN, MARGIN] : [3 * MARGIN, 2 * MARGIN];
    const scale = Math.min((size[0] - across) / span(xs), (size[1] - down) / span(ys), this.has_scale && !this.grid ? 30 : 110);
    const centre = [middle(xs), middle(ys)];
    return { scale, pixel: (place) => turned(place).map((value, axis) => size[axis] / 2 + (value - centre[axis]) * scale) };
  }

  /** The whole floor or, where that is crowded, the walk and the places round the visitor. */
  #framed(onFloor, here) {
    if (onFloor.length <= MOST_FRAMED) return this.grid?.corners ?? onFloor;
    const path = new Set(this.path);
    const walk = onFloor.filter(({ id }) => path.has(id));
    const around = (centre, count) => {
      const gap = ({ x, y }) => Math.hypot(x - centre.x, y - centre.y);
      return [...onFloor].sort((a, b) => gap(a) - gap(b)).slice(0, count);
    };
    return walk.length > 1 ? [...walk, ...around(walk[0], 8), ...around(walk.at(-1), 8)] : around(here, MOST_FRAMED);
  }

  /** `walked` counts the moves of `path` that are behind. */
  draw(here, walked, floor = here.floor) {
    const { path, size } = this;
    this.redraw = () => this.draw(here, walked, floor);
    const onFloor = this.places.filter((place) => place.floor === floor);
    const { scale, pixel } = this.#fit(this.#framed(onFloor, here), this.turn);
    const at = new Map(onFloor.map((place) => [place.id, pixel(place)]));
    const shown = onFloor.filter(({ id }) => at.get(id).every((value, axis) => value >= 0 && value <= size[axis]));
    this.pixel = pixel;
    this.stand(this.heading, here);
    const trace = (ways) => ways.filter((way) => way.every((id) => at.has(id))).map(([start, end]) => `M${at.get(start)}L${at.get(end)}`).join("");
    const edges = trace(shown.flatMap(({ id, links }) => links.map(({ to }) => [id, to])));
    const route = path.slice(1).map((end, index) => [path[index], end]);
    const marker = (name, id, ...shapes) => svg(name, { transform: `translate(${at.get(id)})` }, shapes);
    // The nearest place, since a finger is wider than a dot.
    const click = ({ x, y, currentTarget }) => {
      const point = new DOMPoint(x, y).matrixTransform(currentTarget.getScreenCTM().inverse());
      const gap = ({ id }) => Math.hypot(at.get(id)[0] - point.x, at.get(id)[1] - point.y);
      this.pick(shown.reduce((best, place) => (gap(place) < gap(best) ? place : best)));
    };
    replace(
      this.element,
      svg(
        "svg",
        { viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": `Map, standing at ${here.title}`, click },
        this.grid ? this.#gridPicture() : svg("path.ground", { d: edges, "stroke-width": this.has_scale ? CORRIDOR_METRES * scale : 20 }),
        svg("path.edges", { d: edges }),
        svg("path.walk.ahead", { d: trace(route.slice(walked)) }),
        svg("path.walk", { d: trace(route.slice(0, walked)) }),
        shown.length <= MOST_DOTS && shown.map(({ id, title }) => marker("g.dot", id, svg("title", {}, title), svg("circle", { r: shown.length > MOST_NAMED ? 2 : 3.5 }))),
        route.length > 0 && at.has(path.at(-1)) && marker("g.target", path.at(-1), svg("circle", { r: 6.5 })),
        at.has(here.id) && this.#you,
        this.#names(shown, here),
      ),
    );
    const button = ({ number, name }, index) => {
      const click = () => {
        this.draw(here, walked, number);
        this.floorButtons.children[index].focus();
      };
      return el("button", { "aria-pressed": `${number === floor}`, "aria-label": name, title: name, click }, number);
    };
    replace(this.floorButtons, this.floors.length > 1 && this.floors.map(button));
  }

  /** A robot's map, stretched between the pixels of three of its corners. */
  #gridPicture() {
    const [origin, right, down] = this.grid.corners.map(this.pixel);
    const matrix = [right, down].flatMap((corner) => corner.map((value, axis) => value - origin[axis]));
    return svg("image", { href: this.grid.picture, width: 1, height: 1, preserveAspectRatio: "none", transform: `matrix(${[...matrix, ...origin]})` });
  }

  #stairsSign({ floor, links }) {
    const rises = links.map(({ to }) => this.floorOf.get(to) - floor);
    return (rises.some((rise) => rise > 0) ? " ↑" : "") + (rises.some((rise) => rise < 0) ? " ↓" : "");
  }

  /** As many as fit without overlapping, the walk's two ends first. */
  #names(shown, here) {
    const ends = shown.filter((place) => place === here || place.id === this.path.at(-1));
    const isCrowded = shown.length > MOST_NAMED || this.grid;
    const named = isCrowded ? shown.filter((place) => place.is_named) : shown;
    const boxes = isCrowded ? [] : shown.map((place) => [...this.pixel(place), 3]);
    const [width, height] = this.size;
    return [...new Set([...ends, ...(named.length > MOST_NAMED ? [] : named)])].map((place) => {
      const text = (place.title.length > 22 ? `${place.title.slice(0, 21)}…` : place.title) + this.#stairsSign(place);
      const [[centre, level], half] = [this.pixel(place), (text.length * LETTER_WIDTH) / 2 + 2];
      const x = Math.max(half, Math.min(width - half, centre));
      const isFree = (y) => y > 5 && y < height - 5 && !boxes.some((box) => Math.abs(box[0] - x) < box[2] + half && Math.abs(box[1] - y) < LINE_HEIGHT);
      const y = [level + 14, level - 14].find(isFree) ?? (place === ends[0] && level + 14);
      if (y) boxes.push([x, y, half]);
      const click = (event) => {
        event.stopPropagation(); // Another place's dot may be nearer to the pointer.
        this.pick(place);
      };
      return y ? svg(ends.includes(place) ? "text.end" : "text", { x, y: y + 3.5, click }, text) : null;
    });
  }

  /** `part` of the way from one place to another, facing `heading` on the map. */
  stand(heading, from, to = from, part = 0) {
    const point = this.pixel(from).map((start, axis) => start + (this.pixel(to)[axis] - start) * part);
    this.heading = heading;
    this.#you.setAttribute("transform", `translate(${point}) rotate(${heading + this.turn})`);
  }
}
