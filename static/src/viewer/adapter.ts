import { AbstractAdapter, type TextureData } from "@photo-sphere-viewer/core";
import type { Vector3 } from "three";

import type { Cube } from "./cube";

export interface Arrival {
  cube: Cube;
  /** How far the walls slide during the transition, which makes it feel like a step. */
  stride: Vector3;
}

/**
 * Hands our cubes to Photo Sphere Viewer. Its own tiles adapter makes 1,536 draw calls a frame, never retries a tile
 * and cannot start on the next viewpoint's tiles before the transition has ended.
 */
export class CubeAdapter extends AbstractAdapter<Arrival, Arrival, null, Cube> {
  static override readonly id = "navstudy-cube";
  private arrival: Arrival | null = null;
  private leaving: Cube | null = null;

  override supportsTransition(): boolean {
    return true;
  }

  loadTexture(arrival: Arrival): Promise<TextureData<null, Arrival, Arrival>> {
    return Promise.resolve({ panorama: arrival, panoData: arrival, texture: null });
  }

  createMesh(arrival: Arrival): Cube {
    this.leaving = this.arrival?.cube ?? null;
    this.arrival = arrival;
    return arrival.cube;
  }

  setTextureOpacity(cube: Cube, opacity: number): void {
    if (!this.arrival) return;
    cube.setOpacity(opacity);
    cube.position.copy(this.arrival.stride).multiplyScalar(1 - opacity);
    this.leaving?.position.copy(this.arrival.stride).multiplyScalar(-opacity);
  }

  setTexture(): void {
    // A cube comes with its textures.
  }

  disposeTexture(): void {
    // They go with the cube.
  }

  disposeMesh(cube: Cube): void {
    cube.dispose();
  }
}
