/** A canvas that draws rectangles of pictures in space. It is all the WebGL that a cube of tiles needs. */
import type { Vector } from "./geometry";

/**
 * A rectangle is a lattice of small triangles. Software renderers mistexture a large one that has a corner exactly
 * beside the camera, as a tile does at headings such as 0.
 */
const CELLS = 4;
const LATTICE = Array.from({ length: (CELLS + 1) ** 2 }, (_, n): [number, number] => [
  (n % (CELLS + 1)) / CELLS,
  Math.floor(n / (CELLS + 1)) / CELLS,
]);
const TRIANGLES = LATTICE.flatMap(([u, v], n) =>
  u < 1 && v < 1 ? [n, n + 1, n + CELLS + 1, n + 1, n + CELLS + 2, n + CELLS + 1] : [],
);

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec2 place;
uniform mat3 rectangle; // its top edge, its left edge and their corner
uniform vec4 part;
out vec2 uv;
void main() {
  vec3 point = rectangle * vec3(place, 1.0);
  gl_Position = vec4(point.xy, point.z - 0.02, point.z); // clips whatever is less than 0.01 ahead
  uv = mix(part.xy, part.zw, place);
}`;
const FRAGMENT_SHADER = `#version 300 es
precision highp float;
uniform sampler2D picture;
uniform float opacity;
in vec2 uv;
out vec4 colour;
void main() {
  colour = vec4(texture(picture, uv).rgb, opacity);
}`;

/** Of a picture, from 0 to 1. */
export type Part = [left: number, top: number, right: number, bottom: number];

export class Surface {
  readonly canvas = document.createElement("canvas");
  private readonly gl: WebGL2RenderingContext;
  private readonly uniforms: Record<"rectangle" | "part" | "opacity", WebGLUniformLocation | null>;

  /** Throws if the browser gives no context. */
  constructor() {
    const gl = this.canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) throw new Error("WebGL 2 is not available");
    const program = gl.createProgram();
    for (const [type, source] of [
      [gl.VERTEX_SHADER, VERTEX_SHADER],
      [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
    ] as const) {
      const shader = gl.createShader(type)!;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(LATTICE.flat()), gl.STATIC_DRAW);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    gl.enableVertexAttribArray(0);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint16Array(TRIANGLES), gl.STATIC_DRAW);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    const find = (name: string) => gl.getUniformLocation(program, name);
    this.uniforms = { rectangle: find("rectangle"), part: find("part"), opacity: find("opacity") };
    this.gl = gl;
  }

  /** The picture moves into the graphics memory, and is closed. */
  upload(picture: ImageBitmap): WebGLTexture {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, picture);
    picture.close();
    return texture;
  }

  free(texture: WebGLTexture): void {
    this.gl.deleteTexture(texture);
  }

  /** Start a frame of this size in CSS pixels. */
  begin(width: number, height: number): void {
    const { canvas, gl } = this;
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
  }

  setOpacity(opacity: number): void {
    const { gl } = this;
    gl.uniform1f(this.uniforms.opacity, opacity);
    if (opacity < 1) gl.enable(gl.BLEND);
    else gl.disable(gl.BLEND);
  }

  /** The vectors are as the camera sees them: see `camera`. */
  draw(texture: WebGLTexture, part: Part, top: Vector, left: Vector, corner: Vector): void {
    const { gl, uniforms } = this;
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.uniform4fv(uniforms.part, part);
    gl.uniformMatrix3fv(uniforms.rectangle, false, [...top, ...left, ...corner]);
    gl.drawElements(gl.TRIANGLES, TRIANGLES.length, gl.UNSIGNED_SHORT, 0);
  }
}
