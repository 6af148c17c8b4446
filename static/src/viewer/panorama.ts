import { sleep } from "../dom";
import { gettext } from "../i18n";
import type { Viewpoint } from "../protocol";
import { Cube, type Tile, tilesInView } from "./cube";
import { type Direction, floorBearing, scaled, towards } from "./geometry";
import { bindGestures, reducesMotion } from "./gestures";
import { Images, type Wish } from "./images";
import { Surface } from "./surface";

export type { Direction };
export type FirstView = { viewpoint: Viewpoint; heading: number; elevation: number };
type Pose = { heading: number; elevation: number; upright: number };

const TRANSITION_MS = 150;
const FRAME_MS = 16;
const STRIDE = 0.26; // how far the walls slide in a transition, which makes it feel like a step; they stand at 1
const SLOW_MS = 400;
const DEGREE = Math.PI / 180;
// Fields of view from top to bottom. There are 100 levels of zoom between the widest and the narrowest.
const [WIDEST, NARROWEST, AT_FIRST] = [90 * DEGREE, 35 * DEGREE, 77.9 * DEGREE];

/** The same direction in the frame of a viewpoint's tiles, which the scene editor may have turned. */
function inTiles({ turn = 0 }: Viewpoint, direction: Direction): Direction {
  return { ...direction, heading: direction.heading - turn };
}

function directionOf({ heading, elevation, upright }: Pose, aspect: number): Direction {
  return { heading, elevation, aspect, fov: 2 * Math.atan(Math.tan(upright / 2) * aspect) };
}

function imageUrl(imageRoot: string, viewpoint: Viewpoint, name: string): string {
  return `${imageRoot}/${viewpoint.folder}/${name}.webp`;
}

/** Ask for all of a first view's pictures at once, so that they come while WebGL starts and the socket connects. */
export function prefetchView(container: HTMLElement, imageRoot: string, { viewpoint, ...facing }: FirstView): void {
  const view = directionOf({ ...facing, upright: AT_FIRST }, container.clientWidth / container.clientHeight);
  const names = ["preview", ...tilesInView(viewpoint.grid, inTiles(viewpoint, view)).map(({ name }) => name)];
  const images = new Images();
  for (const name of names) void images.file(imageUrl(imageRoot, viewpoint, name));
}

/** The 360° view: shows a viewpoint, walks to another, and survives failed images and a lost WebGL context. */
export class Panorama {
  /** Called after each frame that is drawn. */
  onDraw = () => {};
  private surface: Surface;
  private readonly images = new Images();
  private readonly pose = { heading: 0, elevation: 0, upright: AT_FIRST };
  private size = { width: 1, height: 1 };
  private shown: { viewpoint: Viewpoint; cube: Cube } | null = null;
  private leaving: { viewpoint: Viewpoint; cube: Cube; stride: number; since?: number; end: () => void } | null = null;
  private nearby: Viewpoint[] = [];
  private aimed: Viewpoint | undefined;
  private request = 0;
  private frame = 0;
  private transition: Promise<unknown> | null = null;

  constructor(
    private readonly container: HTMLElement,
    private readonly imageRoot: string,
    private readonly onStatus: (text: string) => void,
  ) {
    this.surface = this.newSurface();
    this.measure();
    new ResizeObserver(() => this.measure()).observe(container);
  }

  get direction(): Direction {
    return directionOf(this.pose, this.size.width / this.size.height);
  }

  look(heading: number, elevation: number, fov?: number): void {
    this.pose.heading = heading - 2 * Math.PI * Math.floor(heading / (2 * Math.PI));
    this.pose.elevation = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, elevation));
    this.zoomTo(fov === undefined ? this.pose.upright : 2 * Math.atan(Math.tan(fov / 2) / this.direction.aspect));
  }

  zoomBy(levels: number): void {
    this.zoomTo(this.pose.upright - (levels / 100) * (WIDEST - NARROWEST));
  }

  /** Jump to a viewpoint. False if something else was asked for before its picture came. */
  async place(viewpoint: Viewpoint, onSeen = () => {}): Promise<boolean> {
    await this.transition;
    return this.arrive(viewpoint, null, onSeen);
  }

  /** Step to a neighbour, keeping the heading. `onSeen` is called as its picture begins to show, and only then. */
  async walk(from: Viewpoint, to: Viewpoint, onSeen: () => void): Promise<boolean> {
    if (this.transition) return false;
    return this.arrive(to, reducesMotion() ? null : floorBearing(from, to).heading, onSeen);
  }

  /** Give up a move whose picture has not come. */
  cancel(): void {
    this.request++;
    this.onStatus("");
  }

  /** The viewpoints that may be next, and the one that is aimed at. */
  expect(nearby: Viewpoint[], aimed?: Viewpoint): void {
    [this.nearby, this.aimed] = [nearby, aimed];
    this.loadTiles();
  }

  /** `stride` is the heading of the step, if it is to look like one. */
  private async arrive(viewpoint: Viewpoint, stride: number | null, onSeen: () => void): Promise<boolean> {
    const request = ++this.request;
    const wanted = () => request === this.request;
    const slow = setTimeout(() => wanted() && this.onStatus(gettext("Loading the view…")), SLOW_MS);
    const preview = await this.images.bitmap(this.url(viewpoint, "preview"), wanted, () => {
      clearTimeout(slow);
      this.onStatus(gettext("The picture did not load. Trying again…"));
    });
    clearTimeout(slow);
    if (!preview) return false;
    this.onStatus("");
    const left = this.shown;
    this.shown = { viewpoint, cube: new Cube(this.surface, viewpoint.grid, preview) };
    [this.nearby, this.aimed] = [[], undefined];
    onSeen();
    this.loadTiles();
    this.redraw();
    if (left && stride !== null && !document.hidden) {
      const faded = new Promise<void>((end) => (this.leaving = { ...left, stride, end }));
      await (this.transition = Promise.race([faded, sleep(1000)])); // a tab that is hidden meanwhile draws no frames
      this.transition = this.leaving = null;
    }
    left?.cube.dispose();
    return true;
  }

  /**
   * In order of need: the preview of the viewpoint that is aimed at, so that a move there never waits behind tiles; the
   * tiles in view; the other neighbours' previews; and the same view from the viewpoint that is aimed at.
   */
  private loadTiles(): void {
    if (!this.shown) return;
    const { viewpoint, cube } = this.shown;
    const { aimed, direction } = this;
    const visible = tilesInView(viewpoint.grid, inTiles(viewpoint, direction));
    if (!visible.every((tile) => cube.isSharp(tile))) this.container.setAttribute("aria-busy", "true");
    const sharpen = async (tile: Tile) => {
      cube.requested.add(tile);
      const picture = await this.images.bitmap(this.url(viewpoint, tile.name), () => !cube.disposed);
      if (picture) cube.sharpen(tile, picture);
      this.redraw();
    };
    const ahead = aimed ? tilesInView(aimed.grid, inTiles(aimed, direction)).map(({ name }) => name) : [];
    this.images.queue([
      ...(aimed ? this.wishes(aimed, ["preview"]) : []),
      ...visible
        .filter((tile) => !cube.requested.has(tile))
        .map((tile) => ({ url: this.url(viewpoint, tile.name), onTurn: () => void sharpen(tile) })),
      ...this.nearby.flatMap((near) => this.wishes(near, ["preview"])),
      ...(aimed ? this.wishes(aimed, ahead) : []),
    ]);
  }

  private wishes(viewpoint: Viewpoint, names: string[]): Wish[] {
    return names.map((name) => ({ url: this.url(viewpoint, name) }));
  }

  private url(viewpoint: Viewpoint, name: string): string {
    return imageUrl(this.imageRoot, viewpoint, name);
  }

  private zoomTo(upright: number): void {
    this.pose.upright = Math.max(NARROWEST, Math.min(WIDEST, upright));
    this.redraw();
  }

  private measure(): void {
    this.size = { width: this.container.clientWidth || 1, height: this.container.clientHeight || 1 };
    this.redraw();
  }

  private redraw(): void {
    this.frame ||= requestAnimationFrame((now) => {
      this.frame = 0;
      this.draw(now);
    });
  }

  private draw(now: number): void {
    if (!this.shown) return;
    const { shown, leaving, direction } = this;
    this.surface.begin(this.size.width, this.size.height);
    // The first frame of a transition already shows a frame's worth of it.
    if (leaving) leaving.since ??= now - FRAME_MS;
    const done = leaving?.since === undefined ? 1 : (now - leaving.since) / TRANSITION_MS;
    const draw = ({ viewpoint, cube }: typeof shown, slid: number, opacity: number) => {
      const way = towards((leaving?.stride ?? 0) - (viewpoint.turn ?? 0), 0);
      cube.draw(inTiles(viewpoint, direction), scaled(way, slid * STRIDE), opacity);
    };
    if (leaving && done < 1) {
      draw(leaving, -done, 1);
      draw(shown, 1 - done, done);
      this.redraw();
    } else {
      draw(shown, 0, 1);
      leaving?.end();
    }
    const sharp = tilesInView(shown.viewpoint.grid, inTiles(shown.viewpoint, direction)).every((tile) =>
      shown.cube.isSharp(tile),
    );
    this.container.setAttribute("aria-busy", String(!sharp || done < 1));
    this.loadTiles();
    this.onDraw();
  }

  private newSurface(): Surface {
    const surface = new Surface();
    this.container.append(surface.canvas);
    bindGestures(surface.canvas, this);
    surface.canvas.addEventListener("webglcontextlost", () => void this.recover(), { once: true });
    return surface;
  }

  /** Browsers do not always give a lost context back, so start again on a new canvas. */
  private async recover(): Promise<void> {
    await this.transition;
    const lost = this.surface;
    while (this.surface === lost) {
      try {
        this.surface = this.newSurface();
      } catch {
        this.onStatus(gettext("The picture was interrupted. Bringing it back…"));
        await sleep(1000);
      }
    }
    lost.canvas.remove();
    const nearby = this.nearby;
    if (this.shown) await this.arrive(this.shown.viewpoint, null, () => (this.nearby = nearby));
  }
}
