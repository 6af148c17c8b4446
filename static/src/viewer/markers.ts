import { element } from "../dom";
import { gettext, numeral } from "../i18n";
import type { Viewpoint } from "../protocol";
import { type Bearing, floorBearing, project, towards, wrap } from "./geometry";
import type { Panorama } from "./panorama";

/** A near neighbour's floor lies below the screen, so elevations are squeezed into this many radians. */
const STEEPEST = 0.6;

interface Marker extends Bearing {
  to: number;
  viewpoint: Viewpoint;
  button: HTMLButtonElement;
}

/** A ring on the floor for each neighbour. The one nearest the middle of the view is aimed at: Enter walks there. */
export class Markers {
  private readonly layer = element("div", { class: "markers" });
  private markers: Marker[] = [];
  private aimed: Marker | undefined;
  private faced: Marker | undefined;

  constructor(
    container: HTMLElement,
    private readonly panorama: Panorama,
    private readonly onPick: (to: number) => void,
  ) {
    container.prepend(this.layer);
    panorama.onDraw = () => this.update();
  }

  show(scene: Viewpoint[], at: number): void {
    const here = scene[at]!;
    this.markers = here.links.map((to) => {
      const bearing = floorBearing(here, scene[to]!);
      const climb = scene[to]!.position[2] - here.position[2];
      const slope = climb > 0.4 ? "up" : climb < -0.4 ? "down" : "";
      const metres = numeral(bearing.distance, 1);
      const label = {
        up: gettext("Walk up %(metres)s metres", { metres }),
        down: gettext("Walk down %(metres)s metres", { metres }),
        "": gettext("Walk %(metres)s metres", { metres }),
      }[slope];
      const button = element("button", {
        type: "button",
        class: `marker ${slope}`,
        tabindex: "-1",
        "aria-label": label,
      });
      button.dataset.to = String(to);
      button.style.setProperty("--size", String(Math.max(0.5, Math.min(1, 2.1 / Math.hypot(bearing.distance, 1.4)))));
      button.onmousedown = (event) => event.preventDefault(); // the ring is about to vanish, so it must not take the focus
      button.onclick = () => {
        this.layer.parentElement?.focus();
        this.onPick(to);
      };
      const onTheFloor = [to, bearing.heading, STEEPEST * Math.tanh(bearing.elevation / STEEPEST)] as const;
      const [, heading, elevation] = here.rings?.find((ring) => ring[0] === to) ?? onTheFloor;
      return { ...bearing, heading: wrap(heading), elevation, to, viewpoint: scene[to]!, button };
    });
    this.markers.sort((a, b) => a.heading - b.heading || a.distance - b.distance);
    this.layer.replaceChildren(...this.markers.map(({ button }) => button));
    this.update();
  }

  clear(): void {
    this.markers = [];
    this.aimed = this.faced = undefined;
    this.layer.replaceChildren();
  }

  stepForward(): void {
    this.update();
    if (this.aimed) this.onPick(this.aimed.to);
  }

  /** Turn to the next ring on the right, so that the keyboard reaches even one that lies behind another. */
  faceNext(): void {
    this.update();
    const { heading } = this.panorama.direction;
    const following = this.aimed
      ? this.markers[this.markers.indexOf(this.aimed) + 1]
      : this.markers.find((m) => m.heading > wrap(heading));
    this.faced = following ?? this.markers[0];
    if (this.faced) this.panorama.look(this.faced.heading, 0);
    this.update();
  }

  private update(): void {
    if (!this.markers.length) return;
    const view = this.panorama.direction;
    const miss = (marker: Marker) => Math.abs(wrap(marker.heading - view.heading));
    const cost = (marker: Marker) =>
      marker === this.faced && miss(marker) < 0.001 ? -1 : miss(marker) + 0.05 * marker.distance;
    const ranked = [...this.markers].sort((a, b) => cost(a) - cost(b));
    this.aimed = ranked.find((marker) => miss(marker) < Math.max(view.fov / 2, 0.4));
    for (const marker of this.markers) {
      const point = project(towards(marker.heading, marker.elevation), view);
      const { button } = marker;
      button.hidden = !point || Math.abs(point.x) > 1.1;
      button.classList.toggle("aimed", marker === this.aimed);
      if (!point) continue;
      // A ring that is in the right direction stays in reach however far up or down one looks.
      button.style.left = `${50 + 50 * point.x}%`;
      button.style.top = `${50 - 50 * Math.max(-0.8, Math.min(0.9, point.y))}%`;
    }
    this.panorama.expect(
      ranked.map(({ viewpoint }) => viewpoint),
      this.aimed?.viewpoint,
    );
  }
}
