/** The map: panning, zooming, its floors, and what lies under the pointer. */
import { byId, element } from "../dom";
import { type Ends, graphOf, levelOf } from "./draft";
import { type Frame, onFloor, paint, type Picture, type Point } from "./drawing";
import { ROOT } from "./server";

const REACH = 12; // pixels
const SLOP = 4;

export interface Hit {
  point: Point;
  spot?: string;
  link?: Ends;
}

export interface Drag {
  move(to: Hit): void;
  end(to: Hit): void;
}

export class SceneMap {
  floor = 0;
  onClick: (hit: Hit) => void = () => {};
  /** A drag that nothing takes pans the map. */
  onDrag: (hit: Hit, event: PointerEvent) => Drag | null = () => null;
  onFloor = () => {};
  private readonly canvas = byId<HTMLCanvasElement>("map");
  private readonly plans = new Map<string, HTMLImageElement>();
  private centre: Point = [0, 0];
  private zoom = 40;
  private untouched = true;
  private requested = false;
  private floors = "";

  constructor(private readonly picture: () => Omit<Picture, "floor">) {
    new ResizeObserver(() => (this.untouched ? this.fit() : this.draw())).observe(this.canvas);
    this.canvas.onpointerdown = (event) => event.isPrimary && event.button === 0 && this.press(event);
    this.canvas.addEventListener("pointermove", (event) => {
      if (event.buttons) return;
      const hit = this.hit(event);
      this.canvas.style.cursor = hit.spot || hit.link ? "pointer" : "";
      this.canvas.title = hit.spot ?? "";
    });
    this.canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoomBy(Math.exp(-Math.max(-60, Math.min(60, event.deltaY)) / 250), this.hit(event).point);
      },
      { passive: false },
    );
    byId("zoom-in").onclick = () => this.zoomBy(1.5);
    byId("zoom-out").onclick = () => this.zoomBy(1 / 1.5);
    byId("zoom-fit").onclick = () => this.fit();
  }

  get middle(): Point {
    return this.centre;
  }

  /** Metres from the left edge to the right. */
  get span(): number {
    return this.canvas.clientWidth / this.zoom;
  }

  draw(): void {
    if (this.requested) return;
    this.requested = true;
    requestAnimationFrame(() => {
      this.requested = false;
      this.paint();
    });
  }

  fit(): void {
    const spots = this.picture().draft.viewpoints.filter((spot) => spot.placed);
    const [xs, ys] = [spots.map(({ x }) => x), spots.map(({ y }) => y)];
    if (spots.length) {
      const [left, right, low, high] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
      const { clientWidth, clientHeight } = this.canvas;
      this.centre = [(left + right) / 2, (low + high) / 2];
      this.zoom = Math.max(
        0.01,
        Math.min(70, (clientWidth - 110) / (right - left), (clientHeight - 110) / (high - low)),
      );
    }
    this.untouched = true;
    this.draw();
  }

  /** Go to its floor, and bring it into view. */
  reveal(name: string): void {
    const { draft } = this.picture();
    const spot = graphOf(draft).spots.get(name);
    if (!spot?.placed) return;
    if (!onFloor(draft, spot, this.floor)) this.floor = Math.round(levelOf(draft, spot));
    const { width, height, toScreen } = this.frame();
    const [x, y] = toScreen(spot.x, spot.y);
    if (width && (x < 10 || y < 10 || x > width - 10 || y > height - 10)) this.centre = [spot.x, spot.y];
    this.draw();
  }

  private zoomBy(factor: number, [x, y] = this.centre): void {
    const zoom = Math.max(0.01, Math.min(400, this.zoom * factor));
    const kept = this.zoom / zoom;
    this.centre = [x + (this.centre[0] - x) * kept, y + (this.centre[1] - y) * kept];
    [this.zoom, this.untouched] = [zoom, false];
    this.draw();
  }

  private frame(): Frame {
    const [{ clientWidth: width, clientHeight: height }, [east, north], zoom] = [this.canvas, this.centre, this.zoom];
    return {
      width,
      height,
      zoom,
      toScreen: (x, y) => [width / 2 + (x - east) * zoom, height / 2 - (y - north) * zoom],
    };
  }

  private paint(): void {
    const [picture, frame] = [{ ...this.picture(), floor: this.floor }, this.frame()];
    const [width, height] = [Math.round(frame.width * devicePixelRatio), Math.round(frame.height * devicePixelRatio)];
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    const pen = this.canvas.getContext("2d", { alpha: false })!;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    const image = picture.draft.plans.find(({ floor }) => floor === this.floor)?.image;
    if (image && !this.plans.has(image)) {
      this.plans.set(image, Object.assign(new Image(), { src: `${ROOT}plans/${image}/`, onload: () => this.draw() }));
    }
    paint(pen, frame, picture, this.plans.get(image ?? ""));
    this.offerFloors(picture);
  }

  private offerFloors({ draft }: Picture): void {
    const levels = draft.viewpoints.filter((spot) => spot.placed).map((spot) => Math.round(levelOf(draft, spot)));
    const floors = [...new Set([this.floor, ...levels])].sort((a, b) => a - b);
    if (this.floors === (this.floors = `${floors.join()} ${this.floor}`)) return;
    const buttons = floors.map((floor) => {
      const button = element("button", { class: "small", "aria-pressed": `${floor === this.floor}` }, `Floor ${floor}`);
      button.onclick = () => {
        this.floor = floor;
        this.onFloor();
        this.draw();
      };
      return button;
    });
    byId("floors").replaceChildren(...(floors.length > 1 ? buttons : []));
  }

  private hit({ clientX, clientY }: MouseEvent): Hit {
    const box = this.canvas.getBoundingClientRect();
    const x = this.centre[0] + (clientX - box.left - box.width / 2) / this.zoom;
    const y = this.centre[1] - (clientY - box.top - box.height / 2) / this.zoom;
    const { draft } = this.picture();
    const { spots } = graphOf(draft);
    const hit: Hit = { point: [x, y] };
    let nearest = REACH / this.zoom;
    for (const spot of draft.viewpoints) {
      const off = Math.hypot(spot.x - x, spot.y - y);
      if (off < nearest && onFloor(draft, spot, this.floor)) [nearest, hit.spot] = [off, spot.name];
    }
    for (const { ends } of hit.spot ? [] : draft.links) {
      const [a, b] = [spots.get(ends[0])!, spots.get(ends[1])!];
      const [east, north] = [b.x - a.x, b.y - a.y];
      const along = Math.max(0, Math.min(1, ((x - a.x) * east + (y - a.y) * north) / (east ** 2 + north ** 2)));
      const off = 1.5 * Math.hypot(a.x + along * east - x, a.y + along * north - y);
      if (off < nearest && [a, b].some((end) => onFloor(draft, end, this.floor))) [nearest, hit.link] = [off, ends];
    }
    return hit;
  }

  private press(down: PointerEvent): void {
    const start = this.hit(down);
    const pan = ({ point }: Hit) => {
      this.centre = [this.centre[0] + start.point[0] - point[0], this.centre[1] + start.point[1] - point[1]];
      this.untouched = false;
    };
    let drag: Drag | null = null;
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.onpointermove = (event) => {
      if (!event.isPrimary || (!drag && Math.hypot(event.x - down.x, event.y - down.y) < SLOP)) return;
      drag ??= this.onDrag(start, down) ?? { move: pan, end: pan };
      drag.move(this.hit(event));
      this.draw();
    };
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => {
      this.canvas.onpointermove = this.canvas.onpointerup = this.canvas.onpointercancel = null;
      const lifted = event.type === "pointerup";
      if (drag) drag.end(lifted ? this.hit(event) : start);
      else if (lifted) this.onClick(start);
      this.draw();
    };
  }
}
