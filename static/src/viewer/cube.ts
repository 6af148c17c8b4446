/** A panorama as a cube of tiles. The layout is the one that navcore/tiles.py writes. */
import { add, camera, type Direction, scaled, type Vector } from "./geometry";
import type { Part, Surface } from "./surface";

const [EAST, NORTH, UP]: [Vector, Vector, Vector] = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];
const [WEST, SOUTH, DOWN] = [scaled(EAST, -1), scaled(NORTH, -1), scaled(UP, -1)];

/** Each face's right, down and forward axes. */
const FACES: [Vector, Vector, Vector][] = [
  [WEST, SOUTH, UP],
  [WEST, DOWN, SOUTH],
  [NORTH, DOWN, WEST],
  [EAST, DOWN, NORTH],
  [SOUTH, DOWN, EAST],
  [WEST, NORTH, DOWN],
];
const WHOLE: Part = [0, 0, 1, 1];

export interface Tile {
  name: string;
  face: number;
  part: Part;
  /** Its top edge, its left edge and their corner, on a cube that reaches from -1 to 1. */
  top: Vector;
  left: Vector;
  corner: Vector;
}

const layouts = new Map<number, Tile[]>();

function tilesOf(grid: number): Tile[] {
  if (!layouts.has(grid)) {
    const tiles = Array.from({ length: 6 * grid * grid }, (_, n): Tile => {
      const [face, row, column] = [Math.floor(n / grid ** 2), Math.floor(n / grid) % grid, n % grid];
      const [right, down, forward] = FACES[face]!;
      return {
        name: `${face}-${row}-${column}`,
        face,
        part: [column / grid, row / grid, (column + 1) / grid, (row + 1) / grid],
        top: scaled(right, 2 / grid),
        left: scaled(down, 2 / grid),
        corner: add(forward, scaled(right, (2 * column) / grid - 1), scaled(down, (2 * row) / grid - 1)),
      };
    });
    layouts.set(grid, tiles);
  }
  return layouts.get(grid)!;
}

/** The tiles of which any part is on the screen, from its middle outwards. */
export function tilesInView(grid: number, view: Direction): Tile[] {
  const see = camera(view);
  const found = tilesOf(grid).flatMap((tile) => {
    const [top, left, corner] = [see(tile.top), see(tile.left), see(tile.corner)];
    const shown = clipToScreen([corner, add(corner, top), add(corner, top, left), add(corner, left)]);
    const [x, y, depth] = add(...shown);
    return shown.length ? [{ tile, off: Math.hypot(x, y) / depth }] : [];
  });
  return found.sort((a, b) => a.off - b.off).map(({ tile }) => tile);
}

/** Sutherland and Hodgman's clipping of a polygon, by each edge of the screen in turn. */
function clipToScreen(polygon: Vector[]): Vector[] {
  for (const [axis, side] of [
    [0, 1],
    [0, -1],
    [1, 1],
    [1, -1],
  ] as const) {
    const inside = (point: Vector) => point[2] - side * point[axis] - 1e-9;
    polygon = polygon.flatMap((from, n, all) => {
      const to = all[(n + 1) % all.length]!;
      const [a, b] = [inside(from), inside(to)];
      const crossing = a > 0 === b > 0 ? [] : [add(scaled(from, b / (b - a)), scaled(to, a / (a - b)))];
      return a > 0 ? [from, ...crossing] : crossing;
    });
  }
  return polygon;
}

/** Each tile shows its part of the preview until its sharp picture is set. */
export class Cube {
  readonly requested = new Set<Tile>();
  disposed = false;
  private readonly sharp = new Map<Tile, WebGLTexture>();
  private readonly inset: number;
  private readonly preview: WebGLTexture;

  constructor(
    private readonly surface: Surface,
    private readonly grid: number,
    preview: ImageBitmap,
  ) {
    this.inset = 0.5 / preview.height; // half a pixel, or a face's edge would take colour from the next in the strip
    this.preview = surface.upload(preview);
  }

  sharpen(tile: Tile, picture: ImageBitmap): void {
    if (this.disposed || this.sharp.has(tile)) picture.close();
    else this.sharp.set(tile, this.surface.upload(picture));
  }

  isSharp(tile: Tile): boolean {
    return this.sharp.has(tile);
  }

  /** `offset` is where the cube's middle lies from the camera. */
  draw(view: Direction, offset: Vector, opacity: number): void {
    const see = camera(view);
    this.surface.setOpacity(opacity);
    for (const tile of tilesOf(this.grid)) {
      const sharp = this.sharp.get(tile);
      const part = sharp ? WHOLE : this.inPreview(tile);
      this.surface.draw(sharp ?? this.preview, part, see(tile.top), see(tile.left), see(add(tile.corner, offset)));
    }
  }

  dispose(): void {
    this.disposed = true;
    for (const texture of [this.preview, ...this.sharp.values()]) this.surface.free(texture);
    this.sharp.clear();
  }

  private inPreview({ face, part: [left, top, right, bottom] }: Tile): Part {
    return [(face + Math.max(left, this.inset)) / 6, top, (face + Math.min(right, 1 - this.inset)) / 6, bottom];
  }
}
