/** The participant's own viewer, showing a draft. */
import { deviceLacks } from "../device";
import { byId } from "../dom";
import { bindKeys } from "../viewer/keys";
import { Markers } from "../viewer/markers";
import { Panorama } from "../viewer/panorama";
import { type Draft, type Photos, surroundings } from "./draft";

const SLOP = 5; // pixels that a click may move

export class SceneView {
  onWalk: (to: string) => void = () => {};
  onTurn = () => {};
  /** While this is set, the rings are hidden and a click gives a direction in the world. */
  onPick: ((heading: number, elevation: number) => void) | null = null;
  private readonly viewer = byId("viewer");
  private panorama: Panorama | null = null;
  private markers: Markers | null = null;
  private names: string[] = [];
  private shown = { tiles: "", rings: "", ready: false };
  private wanted = 0;

  get heading(): number {
    return this.panorama?.direction.heading ?? 0;
  }

  look(heading: number, elevation = 0): void {
    this.wanted = heading;
    this.panorama?.look(heading, elevation);
  }

  show(draft: Draft, photos: Photos, name: string): void {
    if (!photos[name]) return status("This scene has no panoramas.");
    if (!this.panorama && deviceLacks()) return status("Showing panoramas needs WebGL 2.");
    const panorama = this.panorama ?? this.start();
    const { names, scene } = surroundings(draft, photos, name);
    const [tiles, rings] = [`${scene[0]!.folder} ${scene[0]!.turn}`, JSON.stringify([scene, !this.onPick])];
    this.viewer.classList.toggle("picking", Boolean(this.onPick));
    this.names = names;
    if (tiles !== this.shown.tiles) {
      this.shown = { tiles, rings: "", ready: false };
      const { shown } = this;
      delete this.viewer.dataset.at;
      void panorama.place(scene[0]!).then((placed) => {
        shown.ready = placed;
        if (placed && shown === this.shown) this.viewer.dataset.at = name;
      });
    }
    if (rings === this.shown.rings) return;
    this.shown.rings = rings;
    if (this.onPick) this.markers?.clear();
    else this.markers?.show(scene, 0);
  }

  private start(): Panorama {
    const panorama = (this.panorama = new Panorama(this.viewer, "/panoramas", status));
    this.markers = new Markers(this.viewer, panorama, (to) => this.onWalk(this.names[to]!));
    const drawRings = panorama.onDraw;
    panorama.onDraw = () => {
      drawRings();
      this.onTurn();
    };
    panorama.look(this.wanted, 0);
    bindKeys(this.viewer, panorama, this.markers);
    let down: PointerEvent | undefined;
    this.viewer.addEventListener("pointerdown", (event) => (down = event), { capture: true });
    this.viewer.addEventListener(
      "pointerup",
      (event) => {
        if (!down || down.button || Math.hypot(event.x - down.x, event.y - down.y) > SLOP) return;
        const box = this.viewer.getBoundingClientRect();
        this.pick((2 * (event.x - box.left)) / box.width - 1, 1 - (2 * (event.y - box.top)) / box.height);
      },
      { capture: true },
    );
    this.viewer.addEventListener("keydown", (event) => event.key === "Enter" && this.pick(0, 0));
    return panorama;
  }

  /** `x` and `y` are ±1 at the view's edges. */
  private pick(x: number, y: number): void {
    if (!this.onPick || !this.shown.ready) return;
    const { heading, elevation, fov, aspect } = this.panorama!.direction;
    const [right, up] = [x * Math.tan(fov / 2), (y * Math.tan(fov / 2)) / aspect];
    const [ahead, rise] = [
      Math.cos(elevation) - up * Math.sin(elevation),
      Math.sin(elevation) + up * Math.cos(elevation),
    ];
    this.onPick(heading + Math.atan2(right, ahead), Math.atan2(rise, Math.hypot(right, ahead)));
  }
}

function status(text: string): void {
  byId("view-status").textContent = text;
}
