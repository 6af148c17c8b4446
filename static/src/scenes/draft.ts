/** A scene while it is being made. The shapes are those of navcore/placing/draft.py. Drafts are never changed in place. */
import type { Viewpoint } from "../protocol";

export interface Spot {
  name: string;
  placed: boolean;
  x: number;
  y: number;
  z: number;
  height: number;
  turn: number;
  room: string;
  proposed_room: string;
}

export interface Mark {
  origin: string;
  target: string;
  heading: number;
  elevation: number;
  by: "click" | "tour" | "match";
}

export type Ends = [string, string];

export interface Link {
  ends: Ends;
  metres: number | null;
  guessed: boolean;
  doubtful: boolean;
}

export interface FloorPlan {
  floor: number;
  image: string;
  x: number;
  y: number;
  width: number;
  turn: number;
}

export interface Draft {
  viewpoints: Spot[];
  links: Link[];
  marks: Mark[];
  plans: FloorPlan[];
  height: number;
  storey: number;
  ground: number;
  scale_known: boolean;
}

/** Each viewpoint's folder of tiles, and the tiles along a face's side. */
export type Photos = Record<string, [string, number]>;

export interface Graph {
  spots: Map<string, Spot>;
  near: Map<string, string[]>;
}

const graphs = new WeakMap<Draft, Graph>();

export function graphOf(draft: Draft): Graph {
  if (!graphs.has(draft)) {
    const near = new Map(draft.viewpoints.map(({ name }) => [name, [] as string[]]));
    for (const { ends } of draft.links) {
      near.get(ends[0])!.push(ends[1]);
      near.get(ends[1])!.push(ends[0]);
    }
    graphs.set(draft, { spots: new Map(draft.viewpoints.map((spot) => [spot.name, spot])), near });
  }
  return graphs.get(draft)!;
}

/** Whole for a floor, and a fraction for stairs. */
export function levelOf(draft: Draft, spot: Spot): number {
  return Math.round(((spot.z - spot.height - draft.ground) / draft.storey) * 100) / 100;
}

export function metresBetween(a: Spot, b: Spot): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

export function joins([a, b]: Ends, ends: Ends): boolean {
  return ends.includes(a) && ends.includes(b);
}

export function linkOf(draft: Draft, ends: Ends): Link | undefined {
  return draft.links.find((link) => joins(link.ends, ends));
}

/** The viewpoints that can be reached without changing floor. */
export function sameFloor(draft: Draft, name: string): Set<string> {
  const { spots, near } = graphOf(draft);
  const reached = new Set([name]);
  for (const at of reached) {
    for (const to of near.get(at)!) if (Math.abs(spots.get(to)!.z - spots.get(at)!.z) < 0.4) reached.add(to);
  }
  return reached;
}

/** Dijkstra's algorithm. Null if there is no way. */
export function shortestPath(draft: Draft, from: string, to: string): string[] | null {
  const { spots, near } = graphOf(draft);
  const open = new Map([[from, 0]]);
  const previous = new Map<string, string>();
  const done = new Set<string>();
  while (open.size && !done.has(to)) {
    const [at, metres] = [...open].reduce((a, b) => (b[1] < a[1] ? b : a));
    open.delete(at);
    done.add(at);
    for (const next of near.get(at)!) {
      const total = metres + metresBetween(spots.get(at)!, spots.get(next)!);
      if (done.has(next) || total >= (open.get(next) ?? Infinity)) continue;
      open.set(next, total);
      previous.set(next, at);
    }
  }
  if (!done.has(to)) return null;
  const path = [to];
  while (path[0] !== from) path.unshift(previous.get(path[0]!)!);
  return path;
}

export function withSpots(draft: Draft, names: Iterable<string>, change: (spot: Spot) => Partial<Spot>): Draft {
  const chosen = new Set(names);
  return { ...draft, viewpoints: draft.viewpoints.map((s) => (chosen.has(s.name) ? { ...s, ...change(s) } : s)) };
}

export function withLink(draft: Draft, ends: Ends, change: Partial<Link> = {}): Draft {
  const link = { ends, metres: null, guessed: false, doubtful: false, ...linkOf(draft, ends), ...change };
  return { ...draft, links: [...draft.links.filter((other) => !joins(other.ends, ends)), link] };
}

export function withoutLink(draft: Draft, ends: Ends): Draft {
  return {
    ...draft,
    links: draft.links.filter((link) => !joins(link.ends, ends)),
    marks: draft.marks.filter((mark) => !joins([mark.origin, mark.target], ends)),
  };
}

/** Takes it off the map, with all that was known of its place. */
export function withoutPlace(draft: Draft, name: string): Draft {
  return {
    ...withSpots(draft, [name], () => ({ placed: false })),
    links: draft.links.filter(({ ends }) => !ends.includes(name)),
    marks: draft.marks.filter(({ origin, target }) => origin !== name && target !== name),
  };
}

export function withPlan(draft: Draft, floor: number, plan: FloorPlan | null): Draft {
  return { ...draft, plans: [...draft.plans.filter((other) => other.floor !== floor), ...(plan ? [plan] : [])] };
}

/** Turned to the right about the point (x, y). */
export function turnedAbout(spot: Spot, x: number, y: number, angle: number): Partial<Spot> {
  const [east, north, cos, sin] = [spot.x - x, spot.y - y, Math.cos(angle), Math.sin(angle)];
  return { x: x + east * cos + north * sin, y: y - east * sin + north * cos, turn: spot.turn + angle };
}

/** What a participant's viewer is given, for one viewpoint and its neighbours. The viewpoint itself is first. */
export function surroundings(draft: Draft, photos: Photos, name: string): { names: string[]; scene: Viewpoint[] } {
  const { spots, near } = graphOf(draft);
  const names = [name, ...near.get(name)!];
  const scene = names.map((at): Viewpoint => {
    const { x, y, z, height, turn } = spots.get(at)!;
    const [folder, grid] = photos[at] ?? ["", 0];
    return { position: [x, y, z], height, links: [], folder, grid, turn };
  });
  const here = scene[0]!;
  here.links = names.slice(1).map((_, number) => number + 1);
  here.rings = draft.marks
    .filter((mark) => mark.origin === name && mark.by !== "match" && names.includes(mark.target))
    .map((mark) => [names.indexOf(mark.target), mark.heading + here.turn!, mark.elevation]);
  return { names, scene };
}
