// What is seen from one place: its photo or its captions, and its ways. Angles are degrees.

const RADIANS = Math.PI / 180;
const PHOTOS_KEPT = 6;
const [TITLE_PIXELS, SUBTITLE_PIXELS] = [80, 122]; // Doors keep clear of the top and the bottom.
const [SLOW_MILLISECONDS, LONGEST_WAIT_MILLISECONDS] = [300, 2500];
const [DOOR_RADIUS, DOOR_HEIGHT] = [22, 74]; // The height includes its name.
const STRIDE = 0.55; // How far the camera walks into a photo, as a part of the sphere's radius.
export const calm = matchMedia("(prefers-reduced-motion: reduce)");

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

function direction(heading, elevation) {
  const level = Math.cos(elevation * RADIANS);
  return [level * Math.sin(heading * RADIANS), level * Math.cos(heading * RADIANS), Math.sin(elevation * RADIANS)];
}

/** Right, forward and up. */
const axesOf = (yaw, pitch) => [direction(yaw + 90, 0), direction(yaw, pitch), direction(yaw, pitch + 90)];

/** Calls `draw` with 0 to 1, eased. It always ends on 1, at once if motion is unwanted. */
async function animate(milliseconds, signal, draw) {
  const started = performance.now();
  while (!calm.matches && !signal.aborted && !document.hidden) {
    const part = (performance.now() - started) / milliseconds;
    if (part >= 1) break;
    draw((1 - Math.cos(Math.PI * part)) / 2);
    await new Promise(requestAnimationFrame);
  }
  draw(1);
}

const CORNERS = `#version 300 es
out vec2 screen;
void main() {
  screen = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4. - 1.;
  gl_Position = vec4(screen, 0, 1);
}`;
// The photo lines a unit sphere, and the eye may leave its centre: that is what walking looks like.
const PIXELS = `#version 300 es
precision highp float;
uniform sampler2D photo;
uniform mat3 camera, toPhoto;
uniform vec2 spread;
uniform vec3 eye;
uniform float opacity;
in vec2 screen;
out vec4 colour;
void main() {
  vec3 ray = normalize(camera * vec3(screen.x * spread.x, 1, screen.y * spread.y));
  float along = dot(eye, ray);
  vec3 at = toPhoto * (eye + ray * (sqrt(along * along + 1. - dot(eye, eye)) - along));
  vec2 angles = vec2(atan(at.x, at.y), atan(length(at.xy), at.z));
  colour = vec4(texture(photo, angles / vec2(6.2831853, 3.1415927) + vec2(.5, 0)).rgb, opacity);
}`;

/** Gives a function that paints layers, each a photo with a yaw, an eye and an opacity. */
function spherePainter(gl) {
  const program = gl.createProgram();
  for (const [kind, source] of [[gl.VERTEX_SHADER, CORNERS], [gl.FRAGMENT_SHADER, PIXELS]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  const uniform = (name) => gl.getUniformLocation(program, name);
  const textures = new Map();

  return (layers, pitch, spread) => {
    for (const [photo, texture] of textures) {
      if (layers.some((layer) => layer.photo === photo)) continue;
      gl.deleteTexture(texture);
      textures.delete(photo);
    }
    gl.viewport(0, 0, gl.canvas.width, gl.canvas.height);
    for (const { photo, rotation, yaw, eye, opacity } of layers) {
      const isNew = !textures.has(photo);
      if (isNew) textures.set(photo, gl.createTexture());
      gl.bindTexture(gl.TEXTURE_2D, textures.get(photo));
      if (isNew) {
        gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, photo);
        gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
        gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
      }
      gl.uniformMatrix3fv(uniform("camera"), false, axesOf(yaw, pitch).flat());
      gl.uniformMatrix3fv(uniform("toPhoto"), false, rotation.flat()); // Rows as columns: the inverse.
      gl.uniform2fv(uniform("spread"), spread);
      gl.uniform3fv(uniform("eye"), eye);
      gl.uniform1f(uniform("opacity"), opacity);
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
  };
}

/** Without WebGL: a window on the flat photo. */
function flatPainter(context) {
  return (layers, pitch, spread) => {
    const { width, height } = context.canvas;
    const scale = width / 2 / (Math.atan(spread[0]) / RADIANS);
    for (const { photo, rotation, yaw, opacity } of layers) {
      const centre = wrapped(Math.atan2(rotation[0][1], rotation[1][1]) / RADIANS - yaw);
      const top = clamp(height / 2 + (pitch - 90) * scale, height - 180 * scale, 0);
      context.globalAlpha = opacity;
      for (const left of [-540, -180, 180]) {
        context.drawImage(photo, width / 2 + (centre + left) * scale, top, 360 * scale + 1, 180 * scale);
      }
    }
  };
}

/** The spot nearest to `wanted` for a door that reaches `half` to each side. In a crowd, names may overlap. */
function freeSpot(wanted, half, taken, width, height) {
  const xs = [wanted[0], ...taken.flatMap((other) => [other.half + half, 2 * DOOR_RADIUS].flatMap((gap) => [other.x - gap, other.x + gap]))];
  const ys = [wanted[1], ...taken.flatMap((other) => [other.y - DOOR_HEIGHT, other.y + DOOR_HEIGHT])];
  // A move sideways counts double, since it changes the direction that the door seems to be in.
  const shift = ([x, y]) => Math.hypot(2 * (x - wanted[0]), y - wanted[1]);
  const keepsOrder = ([x]) => taken.every((other) => (x - other.x) * Math.round(wanted[0] - other.wantedX) >= 0);
  const spots = xs
    .flatMap((x) => ys.map((y) => [x, y]))
    .filter(([x, y]) => x >= half && x <= width - half && y >= TITLE_PIXELS && y <= height - DOOR_HEIGHT + DOOR_RADIUS)
    .sort((a, b) => shift(a) - shift(b));
  const clearBy = (gapTo) => ([x, y]) =>
    taken.every((other) => Math.abs(other.x - x) > gapTo(other) - 1 || Math.abs(other.y - y) > DOOR_HEIGHT - 1);
  const [nameIsClear, arrowIsClear] = [clearBy((other) => other.half + half), clearBy(() => 2 * DOOR_RADIUS)];
  const inOrder = spots.filter(keepsOrder);
  return inOrder.find(nameIsClear) ?? inOrder.find(arrowIsClear) ?? spots.find(arrowIsClear) ?? wanted;
}

export class Viewer {
  yaw = 0;
  pitch = 0;
  zoom = 1;
  #photos = new Map();
  #canvas = el("canvas");
  #floor = svg("path");
  #walls = el("div.walls");
  #doors = el("div.doors");

  /** `on` has fetchPhoto(place), titleOf(id), take(link), grab(), look() and photoState(state). */
  constructor(element, on) {
    Object.assign(this, { element, on });
    element.append(svg("svg.floor", { "aria-hidden": true }, this.#floor), this.#canvas, this.#walls, this.#doors);
    const gl = this.#canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    this.paint = gl ? spherePainter(gl) : flatPainter(this.#canvas.getContext("2d"));
    // A phone takes the context away from a page in the background.
    this.#canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.#canvas.addEventListener("webglcontextrestored", () => {
      this.paint = spherePainter(gl);
      this.draw();
    });
    new ResizeObserver(() => this.draw()).observe(element);
    this.#listen();
  }

  /** Null where there is none, or it will not load: the captions then stand in. */
  photoOf(place) {
    const photo = this.#photos.get(place) ?? (place.rotation && this.on.fetchPhoto(place).catch(() => {
      this.#photos.delete(place);
      return null;
    }));
    this.#photos.delete(place);
    this.#photos.set(place, photo);
    if (this.#photos.size > PHOTOS_KEPT) this.#photos.delete(this.#photos.keys().next().value);
    return photo;
  }

  /** Says so while a photo is slow to come. Gives undefined if it is too slow to wait for. */
  async #waitFor(loading) {
    const slow = setTimeout(() => this.on.photoState("loading"), SLOW_MILLISECONDS);
    const photo = await Promise.race([loading, new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MILLISECONDS))]);
    clearTimeout(slow);
    this.on.photoState(null);
    return photo;
  }

  async show(place, yaw) {
    this.#enter(place, await this.#waitFor(this.photoOf(place)), yaw);
    this.draw();
  }

  async turnTo(heading, signal, pitch = 0) {
    const [yaw, turn, from] = [this.yaw, wrapped(heading - this.yaw), this.pitch];
    await animate(250 + 5 * Math.abs(turn), signal, (part) => {
      if (signal.aborted) return;
      this.yaw = yaw + turn * part;
      this.pitch = from + (pitch - from) * part;
      this.draw();
    });
  }

  /** Turns to the link, and walks through it. False if it was stopped before it set out. */
  async walk(link, place, signal, onProgress) {
    const loading = this.photoOf(place);
    this.#doors.children[this.place.links.indexOf(link)].classList.add("chosen");
    await this.turnTo(link.heading, signal, clamp(link.elevation / 2, -15, 15));
    const photo = await this.#waitFor(loading);
    this.#doors.querySelector(".chosen")?.classList.remove("chosen");
    if (signal.aborted) return false;
    const [left, pitch] = [this.#layer(), this.pitch];
    const eye = (heading, stride) => direction(heading, 0).map((axis) => axis * stride * STRIDE);
    await animate(850, signal, (part) => {
      if (part >= 0.5 && this.place !== place) this.#enter(place, photo, link.arrival);
      this.pitch = pitch * (1 - part);
      const opacity = clamp(part * 2 - 0.5, 0, 1);
      this.draw(part < 0.5 ? part : part - 1, [
        { ...left, eye: eye(link.heading, part) },
        { photo, rotation: place.rotation, yaw: link.arrival, eye: eye(link.arrival, part - 1), opacity },
      ]);
      onProgress(part);
    });
    this.draw();
    return true;
  }

  /** While the photo is still to come, the captions stand in for it. */
  #enter(place, photo, yaw) {
    const isLate = photo === undefined;
    if (isLate) this.#showOnceLoaded(place);
    Object.assign(this, { place, photo, yaw });
    if (this.#doors.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    this.#canvas.hidden = !photo;
    this.on.photoState(isLate ? "loading" : place.rotation && !photo ? "failed" : null);
    this.element.parentElement.classList.toggle("has-photo", Boolean(photo));
    replace(this.#walls, !photo && place.captions.map((text) => el("p", {}, el("span", { dir: "auto" }, text))));
    replace(this.#doors, place.links.map((link) => this.#door(link)));
  }

  async #showOnceLoaded(place) {
    const photo = await this.photoOf(place);
    if (this.place !== place || this.photo) return;
    this.#enter(place, photo, this.yaw);
    this.draw();
  }

  #door(link) {
    const focus = ({ target }) => target.matches(":focus-visible") && this.#look(wrapped(link.heading - this.yaw), -this.pitch);
    const arrow = svg("svg", { viewBox: "-12 -12 24 24", "aria-hidden": true }, svg("path", { d: "M-6 3 0-3 6 3" }));
    return el("button.door", { click: () => this.on.take(link), focus }, arrow, el("span", {}, this.on.titleOf(link.to)));
  }

  #layer() {
    return { photo: this.photo, rotation: this.place.rotation, yaw: this.yaw, eye: [0, 0, 0], opacity: 1 };
  }

  /** In pixels. */
  get #focal() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const degrees = (this.photo ? 98 : 80) - (width < 600 ? 14 : 0);
    return (this.zoom * Math.max(width, height)) / 2 / Math.tan((degrees / 2) * RADIANS);
  }

  /** `stride` is how far past this place the camera is, from -0.5 to 0.5 of a move. */
  draw(stride = 0, layers) {
    if (!this.place) return;
    const { clientWidth: width, clientHeight: height } = this.element;
    const [focal, axes] = [this.#focal, axesOf(this.yaw, this.pitch)];
    const project = (heading, elevation) => {
      const [right, forward, up] = axes.map((axis) => dot(axis, direction(heading, elevation)));
      return forward > 0.1 && [width / 2 + (focal * right) / forward, height / 2 - (focal * up) / forward];
    };
    if (this.photo) {
      const size = [width, height].map((side) => Math.round(side * Math.min(devicePixelRatio, 2)));
      if (`${size}` !== `${[this.#canvas.width, this.#canvas.height]}`) [this.#canvas.width, this.#canvas.height] = size;
      const shown = (layers ?? [this.#layer()]).filter((layer) => layer.photo && layer.opacity);
      this.paint(shown, this.pitch, [width / 2 / focal, height / 2 / focal]);
    } else {
      this.#drawRoom(project, focal, stride);
    }
    this.element.style.setProperty("--settled", 1 - 2 * Math.abs(stride));
    this.#doors.style.opacity = Math.max(0, 1 - 5 * Math.abs(stride));
    this.#placeDoors(project, width, height);
    this.on.look();
  }

  /** Eight walls, each with its caption, round a ruled floor. */
  #drawRoom(project, focal, stride) {
    this.element.style.setProperty("--focal", `${focal}px`);
    [...this.#walls.children].forEach((wall, index) => {
      const turn = wrapped(45 * index - this.yaw);
      wall.classList.toggle("behind", Math.abs(turn) > 88);
      wall.classList.toggle("ahead", Math.abs(turn) <= 22.5);
      wall.style.transform = `translate(-50%, -84%) translateZ(${focal * (1 + stride * 0.7)}px)
        rotateX(${this.pitch}deg) rotateY(${-turn}deg) translateZ(${-focal}px)`;
    });
    const line = (points) => points.map((at, index) => (at ? `${points[index - 1] ? "L" : "M"}${at}` : "")).join("");
    const around = (count, make) => Array.from({ length: count + 1 }, (_, index) => make((360 * index) / count));
    const rings = [-10, -14, -20, -30, -48].map((down) => around(72, (heading) => project(heading, down)));
    const spokes = around(16, (heading) => [-10, -30, -60, -90].map((down) => project(heading, down)));
    this.#floor.setAttribute("d", [...rings, ...spokes].map(line).join(""));
  }

  /** Where two doors would overlap, the one that is more nearly ahead stays, and the other moves. */
  #placeDoors(project, width, height) {
    const taken = [];
    const widths = [...this.#doors.children].map((door) => Math.max(2 * DOOR_RADIUS, door.lastChild.offsetWidth) + 4);
    for (const link of this.#byNearness()) {
      const index = this.place.links.indexOf(link);
      const [door, half] = [this.#doors.children[index], widths[index] / 2];
      const toFloor = link.distance ? Math.atan(1 / link.distance) / RADIANS : 8;
      const at = project(link.heading, clamp(link.elevation - toFloor, -22, this.photo ? 22 : -13));
      const isInView = at && at[0] > 0 && at[0] < width && at[1] > 0 && at[1] < height;
      door.classList.toggle("away", !isInView);
      // One that is out of view is still there, for the Tab key.
      let [x, y] = [width / 2, height / 2];
      if (isInView) {
        const wanted = [clamp(at[0], half, width - half), clamp(at[1], TITLE_PIXELS, height - SUBTITLE_PIXELS)];
        [x, y] = freeSpot(wanted, half, taken, width, height);
        taken.push({ x, y, half, wantedX: wanted[0] });
      }
      door.style.translate = `${x}px ${y}px`;
    }
  }

  #byNearness() {
    const turn = (link) => Math.abs(wrapped(link.heading - this.yaw));
    return [...this.place.links].sort((a, b) => turn(a) - turn(b));
  }

  #look(right, up, zoom = 1) {
    this.on.grab();
    const steepest = this.photo ? 80 : 20;
    this.yaw += right;
    this.pitch = clamp(this.pitch + up, -steepest, steepest);
    this.zoom = clamp(this.zoom * zoom, 0.7, 3);
    this.draw();
  }

  #listen() {
    const fingers = new Map();
    const span = () => {
      const [one, other] = fingers.values();
      return other ? Math.hypot(one.x - other.x, one.y - other.y) || 1 : 1;
    };
    const listeners = {
      pointerdown: (event) => {
        if (event.button || event.target.closest(".door")) return;
        fingers.set(event.pointerId, event);
        this.element.setPointerCapture(event.pointerId);
      },
      pointermove: (event) => {
        const [last, before] = [fingers.get(event.pointerId), span()];
        if (!last) return;
        fingers.set(event.pointerId, event);
        const degrees = 1 / this.#focal / RADIANS / fingers.size;
        this.#look((last.x - event.x) * degrees, (event.y - last.y) * degrees, span() / before);
      },
      lostpointercapture: (event) => fingers.delete(event.pointerId),
      wheel: (event) => {
        event.preventDefault();
        this.#look(0, 0, Math.exp(-event.deltaY / 800));
      },
      keydown: (event) => {
        if (event.altKey || event.ctrlKey || event.metaKey) return;
        const turns = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, 8], ArrowDown: [0, -8] };
        const zooms = { "+": [0, 0, 1.2], "=": [0, 0, 1.2], "-": [0, 0, 1 / 1.2] };
        const [change, [ahead]] = [turns[event.key] ?? zooms[event.key], this.#byNearness()];
        if (change) this.#look(...change);
        else if (event.key === "Enter" && event.target === this.element && ahead) this.on.take(ahead);
        else return;
        event.preventDefault();
      },
    };
    for (const [name, listener] of Object.entries(listeners)) this.element.addEventListener(name, listener);
  }
}
