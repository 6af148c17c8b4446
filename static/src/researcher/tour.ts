import { deviceLacks } from "../device";
import { byId } from "../dom";
import type { Viewpoint } from "../protocol";
import { Panorama } from "../viewer/panorama";

const STOREY_METRES = 1.5;

export interface Pose {
  at: number;
  heading: number;
  elevation: number;
  fov?: number;
}

export function pageData<T>(): T {
  return JSON.parse(byId("data").textContent ?? "") as T;
}

/** A view and the floor map, kept at one pose. Without panoramas, the map works alone. */
export class Tour {
  private readonly panorama: Panorama | null = null;
  private pose: Pose | null = null;

  constructor(private readonly scene: Viewpoint[]) {
    const status = (text: string) => (byId("view-status").textContent = text);
    if (!scene[0]?.folder) status("This scene has no panoramas.");
    else if (deviceLacks()) status("Showing panoramas needs WebGL 2.");
    else {
      const panorama = (this.panorama = new Panorama(byId("viewer"), "/panoramas", status));
      panorama.onDraw = () => this.mark(panorama.direction.heading);
    }
  }

  show(pose: Pose, next?: number): void {
    const moved = pose.at !== this.pose?.at;
    this.pose = pose;
    this.mark(pose.heading);
    this.panorama?.look(pose.heading, pose.elevation, pose.fov);
    if (!moved) return;
    const level = this.scene[pose.at]!.position[2];
    for (const part of document.querySelectorAll<SVGElement>("#floor-map [data-at]")) {
      const height = this.scene[Number(part.dataset.at)]!.position[2];
      part.classList.toggle("elsewhere", Math.abs(height - level) > STOREY_METRES);
    }
    void this.panorama?.place(this.scene[pose.at]!).then((placed) => {
      if (placed && next !== undefined) this.panorama?.expect([this.scene[next]!]);
    });
  }

  private mark(heading: number): void {
    const dot = document.querySelector(`#floor-map circle[data-at="${this.pose?.at}"]`);
    const place = `translate(${dot?.getAttribute("cx") ?? 0} ${dot?.getAttribute("cy") ?? 0})`;
    byId("here").setAttribute("transform", `${place} rotate(${(heading * 180) / Math.PI})`);
  }
}
