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

/** In the scene's frame: x is east, y is north and z is up. */
export type Vector = [number, number, number];

export interface Direction {
  heading: number;
  elevation: number;
  /** Horizontal. */
  fov: number;
  aspect: number;
}

export function add(...vectors: Vector[]): Vector {
  return vectors.reduce(([x, y, z], next) => [x + next[0], y + next[1], z + next[2]], [0, 0, 0]);
}

export function scaled([x, y, z]: Vector, factor: number): Vector {
  return [x * factor, y * factor, z * factor];
}

export function towards(heading: number, elevation: number): Vector {
  const level = Math.cos(elevation);
  return [Math.sin(heading) * level, Math.cos(heading) * level, Math.sin(elevation)];
}

/** Turns vectors into [right, up, depth], scaled so that the screen's edges are where right or up is ± the depth. */
export function camera({ heading, elevation, fov, aspect }: Direction): (vector: Vector) => Vector {
  const focal = 1 / Math.tan(fov / 2);
  const right = scaled(towards(heading + Math.PI / 2, 0), focal);
  const up = scaled(towards(heading, elevation + Math.PI / 2), focal * aspect);
  const ahead = towards(heading, elevation);
  const dot = (a: Vector, b: Vector) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  return (vector) => [dot(vector, right), dot(vector, up), dot(vector, ahead)];
}

/** Where a direction falls on the screen, with edges at ±1; null if it is behind. */
export function project(vector: Vector, view: Direction): { x: number; y: number } | null {
  const [right, up, depth] = camera(view)(vector);
  return depth > 0.01 ? { x: right / depth, y: up / depth } : null;
}
