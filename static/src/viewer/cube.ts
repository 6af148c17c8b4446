/** A panorama as a cube of tiles. The layout is the one that navcore/tiles.py writes. */
import {
  BufferGeometry,
  DoubleSide,
  Float32BufferAttribute,
  Group,
  LinearFilter,
  Mesh,
  MeshBasicMaterial,
  PlaneGeometry,
  Texture,
  Vector3,
} from "three";

const HALF_SIDE = 5;

/** Each face's right, down and forward axes in the viewer's frame, where y is up and heading 0 is +z. */
const FACES = [
  [
    [1, 0, 0],
    [0, 0, -1],
    [0, 1, 0],
  ],
  [
    [1, 0, 0],
    [0, -1, 0],
    [0, 0, -1],
  ],
  [
    [0, 0, 1],
    [0, -1, 0],
    [1, 0, 0],
  ],
  [
    [-1, 0, 0],
    [0, -1, 0],
    [0, 0, 1],
  ],
  [
    [0, 0, -1],
    [0, -1, 0],
    [-1, 0, 0],
  ],
  [
    [1, 0, 0],
    [0, 0, 1],
    [0, -1, 0],
  ],
] as const;

/**
 * A tile is a mesh of small triangles. Software renderers mistexture a large one that has a corner exactly beside the
 * camera, as a tile does at headings such as 0.
 */
const LATTICE = new PlaneGeometry(1, 1, 4, 4);
const PLACES = Array.from({ length: 25 }, (_, n): [number, number] => [(n % 5) / 4, Math.floor(n / 5) / 4]);

export interface Tile {
  name: string;
  face: number;
  /** Its vertices' places on the face, from 0 to 1. */
  places: [number, number][];
  /** Unit vectors spread over the tile, to tell whether any of it is in view. */
  probes: Vector3[];
}

const layouts = new Map<number, Tile[]>();

export function tilesOf(grid: number): Tile[] {
  if (!layouts.has(grid)) {
    const tiles = Array.from({ length: 6 * grid * grid }, (_, n): Tile => {
      const [face, row, column] = [Math.floor(n / grid ** 2), Math.floor(n / grid) % grid, n % grid];
      const at = (x: number, y: number): [number, number] => [(column + x) / grid, (row + y) / grid];
      return {
        name: `${face}-${row}-${column}`,
        face,
        places: PLACES.map(([x, y]) => at(x, y)),
        probes: PLACES.map(([x, y]) => pointOn(face, ...at(0.01 + 0.98 * x, 0.01 + 0.98 * y)).normalize()),
      };
    });
    layouts.set(grid, tiles);
  }
  return layouts.get(grid)!;
}

function pointOn(face: number, u: number, v: number): Vector3 {
  const [right, down, forward] = FACES[face]!.map((axis) => new Vector3(...axis)) as [Vector3, Vector3, Vector3];
  return forward
    .addScaledVector(right, 2 * u - 1)
    .addScaledVector(down, 2 * v - 1)
    .multiplyScalar(HALF_SIDE);
}

/** One quad a tile. Each shows its part of the preview until its sharp picture is set. */
export class Cube extends Group {
  private static made = 0;
  readonly requested = new Set<Tile>();
  disposed = false;
  private readonly quads = new Map<Tile, Mesh<BufferGeometry, MeshBasicMaterial>>();
  private readonly materials: MeshBasicMaterial[] = [];
  private opacity = 1;

  constructor(grid: number, preview: ImageBitmap) {
    super();
    const order = ++Cube.made; // a newer cube is drawn over an older one while it fades in
    const blurred = this.materialOf(preview);
    const inset = 0.5 / preview.height; // half a pixel, or a face's edge would take colour from the next in the strip
    for (const tile of tilesOf(grid)) {
      const geometry = new BufferGeometry().setFromPoints(tile.places.map(([u, v]) => pointOn(tile.face, u, v)));
      const places = tile.places.flatMap(([u, v]) => [(tile.face + Math.min(Math.max(u, inset), 1 - inset)) / 6, v]);
      geometry.setIndex([...LATTICE.index!.array]).setAttribute("uv", new Float32BufferAttribute(places, 2));
      const quad = new Mesh(geometry, blurred);
      quad.renderOrder = order;
      this.quads.set(tile, quad);
      this.add(quad);
    }
  }

  sharpen(tile: Tile, picture: ImageBitmap): void {
    const quad = this.quads.get(tile)!;
    const places = quad.geometry.getAttribute("uv");
    places.array.set(PLACES.flat());
    places.needsUpdate = true;
    quad.material = this.materialOf(picture);
  }

  isSharp(tile: Tile): boolean {
    return this.quads.get(tile)?.material !== this.materials[0];
  }

  setOpacity(opacity: number): void {
    this.opacity = opacity;
    for (const material of this.materials) material.opacity = opacity;
  }

  dispose(): void {
    this.disposed = true;
    for (const quad of this.quads.values()) quad.geometry.dispose();
    for (const material of this.materials.splice(0)) {
      (material.map?.image as ImageBitmap).close();
      material.map?.dispose();
      material.dispose();
    }
  }

  private materialOf(picture: ImageBitmap): MeshBasicMaterial {
    const map = Object.assign(new Texture(picture), { flipY: false, generateMipmaps: false, minFilter: LinearFilter });
    map.needsUpdate = true;
    const material = new MeshBasicMaterial({
      map,
      side: DoubleSide,
      transparent: true,
      depthTest: false,
      opacity: this.opacity,
    });
    material.forceSinglePass = true;
    this.materials.push(material);
    return material;
  }
}
