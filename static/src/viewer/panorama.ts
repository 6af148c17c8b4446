import { Viewer } from "@photo-sphere-viewer/core";
import { Vector3 } from "three";

import { sleep } from "../dom";
import { gettext } from "../i18n";
import type { Viewpoint } from "../protocol";
import { type Arrival, CubeAdapter } from "./adapter";
import { Cube, type Tile, tilesOf } from "./cube";
import { floorBearing, project, towards } from "./geometry";
import { Images } from "./images";

const TRANSITION_MS = 180;
const AHEAD = 0.6; // of the way from the middle of the screen to its edge
const STRIDE = 1.3;
const SLOW_MS = 400;
const FOV = { minFov: 35, maxFov: 90, defaultZoomLvl: 22 }; // 78° from top to bottom at first

export interface Direction {
  heading: number;
  elevation: number;
  /** Horizontal. */
  fov: number;
  aspect: number;
}

/** The 360° view: shows a viewpoint, walks to another, and survives failed images and a lost WebGL context. */
export class Panorama {
  /** Called after each frame that is drawn. */
  onDraw = () => {};
  private viewer: Viewer;
  private readonly images = new Images();
  private shown: { viewpoint: Viewpoint; cube: Cube } | null = null;
  private nearby: Viewpoint[] = [];
  private aimed: Viewpoint | undefined;
  private request = 0;
  private transition: Promise<unknown> | null = null;

  constructor(
    private readonly container: HTMLElement,
    private readonly imageRoot: string,
    private readonly onStatus: (text: string) => void,
  ) {
    this.viewer = this.newViewer();
  }

  get direction(): Direction {
    const { yaw, pitch } = this.viewer.getPosition();
    return {
      heading: yaw,
      elevation: pitch,
      fov: (this.viewer.state.hFov * Math.PI) / 180,
      aspect: this.viewer.state.aspect,
    };
  }

  look(heading: number, elevation: number, fov?: number): void {
    this.viewer.rotate({ yaw: heading, pitch: Math.max(-Math.PI / 2, Math.min(Math.PI / 2, elevation)) });
    if (fov === undefined) return;
    const upright = 2 * Math.atan(Math.tan(fov / 2) / this.viewer.state.aspect);
    this.viewer.zoom(this.viewer.dataHelper.fovToZoomLevel((upright * 180) / Math.PI));
  }

  zoomBy(levels: number): void {
    this.viewer.zoom(this.viewer.getZoomLevel() + levels);
  }

  /** Jump to a viewpoint. False if something else was asked for before its picture came. */
  async place(viewpoint: Viewpoint, onSeen = () => {}): Promise<boolean> {
    await this.transition;
    return this.arrive(viewpoint, null, onSeen);
  }

  /** Step to a neighbour, keeping the heading. `onSeen` is called as its picture begins to show, and only then. */
  async walk(from: Viewpoint, to: Viewpoint, onSeen: () => void): Promise<boolean> {
    if (this.transition) return false;
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    return this.arrive(to, still ? null : towards(floorBearing(from, to).heading, 0).multiplyScalar(STRIDE), onSeen);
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

  private async arrive(viewpoint: Viewpoint, stride: Vector3 | null, onSeen: () => void): Promise<boolean> {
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
    const arrival: Arrival = { cube: new Cube(viewpoint.grid, preview), stride: stride ?? new Vector3() };
    this.shown = { viewpoint, cube: arrival.cube };
    [this.nearby, this.aimed] = [[], undefined];
    onSeen();
    this.loadTiles();
    const fade =
      stride && !document.hidden ? ({ speed: TRANSITION_MS, rotation: false, effect: "fade" } as const) : false;
    await (this.transition = this.viewer.setPanorama(arrival, { transition: fade, showLoader: false }));
    this.transition = null;
    return true;
  }

  /**
   * The neighbours' previews come first, so that the next move never waits behind tiles. Then the tiles in view, and
   * the middle of the view from the viewpoint that is aimed at.
   */
  private loadTiles(): void {
    if (!this.shown) return;
    const { viewpoint, cube } = this.shown;
    const visible = this.tilesWithin(viewpoint, 1);
    this.container.setAttribute("aria-busy", String(!visible.every((tile) => cube.isSharp(tile))));
    const sharpen = async (tile: Tile) => {
      cube.requested.add(tile);
      const picture = await this.images.bitmap(this.url(viewpoint, tile.name), () => !cube.disposed);
      if (picture) cube.sharpen(tile, picture);
      this.viewer.needsUpdate();
    };
    const { aimed } = this;
    this.images.queue([
      ...this.nearby.map((near) => ({ url: this.url(near, "preview") })),
      ...visible
        .filter((tile) => !cube.requested.has(tile))
        .map((tile) => ({ url: this.url(viewpoint, tile.name), onTurn: () => void sharpen(tile) })),
      ...(aimed ? this.tilesWithin(aimed, AHEAD).map((tile) => ({ url: this.url(aimed, tile.name) })) : []),
    ]);
  }

  private tilesWithin(viewpoint: Viewpoint, reach: number): Tile[] {
    const view = this.direction;
    const offCentre = (probe: Vector3) => {
      const point = project(probe, view);
      return point ? Math.max(Math.abs(point.x), Math.abs(point.y)) : Infinity;
    };
    const nearest = tilesOf(viewpoint.grid).map((tile) => ({ tile, off: Math.min(...tile.probes.map(offCentre)) }));
    return nearest
      .filter(({ off }) => off <= reach)
      .sort((a, b) => a.off - b.off)
      .map(({ tile }) => tile);
  }

  private url(viewpoint: Viewpoint, name: string): string {
    return `${this.imageRoot}/${viewpoint.folder}/${name}.webp`;
  }

  private newViewer(): Viewer {
    const viewer = new Viewer({
      container: this.container,
      adapter: CubeAdapter,
      navbar: false,
      keyboard: false,
      moveSpeed: 1.3,
      moveInertia: matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 0.6,
      rendererParameters: { antialias: false },
      ...FOV,
    });
    viewer.loader.hide();
    viewer.addEventListener("render", () => {
      this.loadTiles();
      this.onDraw();
    });
    viewer.container
      .querySelector("canvas")
      ?.addEventListener("webglcontextlost", () => void this.recover(), { once: true });
    return viewer;
  }

  /** Browsers do not always give a lost context back, so start again on a new canvas. */
  private async recover(): Promise<void> {
    await this.transition;
    const lost = this.viewer;
    while (this.viewer === lost) {
      const { heading, elevation, fov } = this.direction;
      try {
        this.viewer = this.newViewer();
        this.look(heading, elevation, fov);
      } catch {
        this.container.lastElementChild?.remove();
        this.onStatus(gettext("The picture was interrupted. Bringing it back…"));
        await sleep(1000);
      }
    }
    lost.destroy();
    const nearby = this.nearby;
    if (this.shown) await this.arrive(this.shown.viewpoint, null, () => (this.nearby = nearby));
  }
}
