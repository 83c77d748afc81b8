// The map of one floor: where the visitor stands and looks, and the walk.

const [WIDTH, HEIGHT, MARGIN] = [380, 250, 22];
const CORRIDOR_METRES = 2.3;
const MOST_NAMED = 40;

const span = (values) => Math.max(...values) - Math.min(...values);
const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;

export class Plan {
  path = [];
  heading = 0;
  pixel = () => [0, 0];
  #you = svg("g.agent", {}, svg("path.gaze", { d: `M0 0L${polar(34, -42)}A34 34 0 0 1 ${polar(34, 42)}z` }), svg("circle", { r: 6.5 }));

  constructor(element, floorButtons, { places, has_scale, floors, grid }, pick) {
    Object.assign(this, { element, floorButtons, places, has_scale, floors, grid, pick });
    // Turned so that it fills the frame. Walls that were measured stay square to it.
    const turns = has_scale ? [0, 90] : [0, 30, 60, 90, 120, 150];
    this.turn = turns.reduce((best, turn) => (this.#fit(places, turn).scale > 1.05 * this.#fit(places, best).scale ? turn : best));
  }

  /** The scale at which `framed` fill the frame, and the pixel of any place at that scale. */
  #fit(framed, turn) {
    const turned = ({ x, y }) => polar(Math.hypot(x, y), (Math.atan2(x, y) * 180) / Math.PI + turn);
    const [xs, ys] = [0, 1].map((axis) => framed.map((place) => turned(place)[axis]));
    const scale = Math.min((WIDTH - 3 * MARGIN) / span(xs), (HEIGHT - 2 * MARGIN) / span(ys), this.has_scale ? 30 : 110);
    const centre = [middle(xs), middle(ys)];
    return { scale, pixel: (place) => turned(place).map((each, axis) => [WIDTH, HEIGHT][axis] / 2 + (each - centre[axis]) * scale) };
  }

  /** `walked` counts the moves of `path` that are behind. A crowded floor closes in on the walk. */
  draw(here, walked, floor = here.floor) {
    const { path } = this;
    const shown = this.places.filter((place) => place.floor === floor);
    const closesIn = shown.length > MOST_NAMED && path.length > 1 && floor === here.floor;
    const { scale, pixel } = this.#fit(closesIn ? this.places.filter(({ id }) => path.includes(id)) : this.grid?.corners ?? shown, this.turn);
    const at = new Map(this.places.map((place) => [place.id, pixel(place)]));
    this.pixel = pixel;
    this.stand(this.heading, here);
    const ids = new Set(shown.map(({ id }) => id));
    const trace = (ways) => ways.map(([start, end]) => `M${at.get(start)}L${at.get(end)}`).join("");
    const edges = trace(shown.flatMap(({ id, links }) => links.filter(({ to }) => ids.has(to)).map(({ to }) => [id, to])));
    const route = path.slice(1).map((end, index) => [path[index], end]);
    const onFloor = (ways) => trace(ways.filter((way) => way.some((id) => ids.has(id))));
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
        { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `Map, standing at ${here.title}`, click },
        this.grid ? this.#gridPicture() : svg("path.ground", { d: edges, "stroke-width": this.has_scale ? CORRIDOR_METRES * scale : 20 }),
        svg("path.edges", { d: edges }),
        svg("path.walk.ahead", { d: onFloor(route.slice(walked)) }),
        svg("path.walk", { d: onFloor(route.slice(0, walked)) }),
        shown.map(({ id, title }) => marker("g.dot", id, svg("title", {}, title), svg("circle", { r: shown.length > MOST_NAMED ? 2 : 3.5 }))),
        route.length > 0 && ids.has(path.at(-1)) && marker("g.target", path.at(-1), svg("circle", { r: 6.5 })),
        ids.has(here.id) && this.#you,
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

  /** As many as fit without overlapping, the walk's two ends first. */
  #names(shown, here) {
    const ends = shown.filter((place) => place === here || place.id === this.path.at(-1));
    const boxes = shown.map((place) => [...this.pixel(place), 3]);
    return [...new Set([...ends, ...(shown.length > MOST_NAMED ? [] : shown)])].map((place) => {
      const text = place.title.length > 22 ? `${place.title.slice(0, 21)}…` : place.title;
      const [[centre, level], half] = [this.pixel(place), text.length * 2.8 + 2];
      const x = Math.max(half, Math.min(WIDTH - half, centre));
      const isFree = (y) => !boxes.some((box) => Math.abs(box[0] - x) < box[2] + half && Math.abs(box[1] - y) < 11);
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
