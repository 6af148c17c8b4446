import { Vector3 } from "three";

import type { Viewpoint } from "../protocol";

export interface Bearing {
  heading: number;
  elevation: number;
  distance: number;
}

/** Where the floor under `to` is seen from the camera at `from`. */
export function floorBearing(from: Viewpoint, to: Viewpoint): Bearing {
  const [x, y, z] = to.position.map((metres, axis) => metres - from.position[axis]!) as [number, number, number];
  const distance = Math.hypot(x, y);
  return { heading: Math.atan2(x, y), elevation: Math.atan2(z - to.height, distance), distance };
}

/** The same angle between -π and π. */
export function wrap(angle: number): number {
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

/** A unit vector in the viewer's frame. */
export function towards(heading: number, elevation: number): Vector3 {
  const level = Math.cos(elevation);
  return new Vector3(-Math.sin(heading) * level, Math.sin(elevation), Math.cos(heading) * level);
}

/** Where a direction falls on the screen, with edges at ±1; null if it is behind. */
export function project(vector: Vector3, view: { heading: number; elevation: number; fov: number; aspect: number }) {
  const depth = vector.dot(towards(view.heading, view.elevation)) * Math.tan(view.fov / 2);
  if (depth <= 0.01) return null;
  const x = vector.dot(towards(view.heading + Math.PI / 2, 0)) / depth;
  return { x, y: (vector.dot(towards(view.heading, view.elevation + Math.PI / 2)) / depth) * view.aspect };
}
