/** Looking by dragging, and zooming by the wheel or two fingers. */
import type { Direction } from "./geometry";

const DRAG_SPEED = 1.3; // a drag across the screen turns by this many fields of view
const GLIDE_MS = 70; // after a flick, the turning slows to a third in this time
const STILL_MS = 60; // a pointer that has rested this long was not flicked
const WHEEL_LEVELS = 5; // of zoom, for a notch
const PINCH_LEVELS = 100; // of zoom, for fingers that go e times as far apart

interface View {
  readonly direction: Direction;
  look(heading: number, elevation: number): void;
  zoomBy(levels: number): void;
}

export function reducesMotion(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

export function bindGestures(canvas: HTMLElement, view: View): void {
  const pointers = new Map<number, { x: number; y: number; t: number }>();
  let speed = { x: 0, y: 0 }; // pixels a millisecond

  function drag(x: number, y: number): void {
    const { heading, elevation, fov } = view.direction;
    const radians = (DRAG_SPEED * fov) / canvas.clientWidth;
    view.look(heading - x * radians, elevation + y * radians);
  }

  function spread(): number {
    const [a, b] = pointers.values();
    return a && b ? Math.max(1, Math.hypot(a.x - b.x, a.y - b.y)) : 1;
  }

  /** It stops once anything else turns the view. */
  function glide(since: number): void {
    const { heading } = view.direction;
    requestAnimationFrame(() => {
      if (pointers.size || view.direction.heading !== heading || Math.hypot(speed.x, speed.y) < 0.02) return;
      const now = performance.now();
      const left = Math.exp((since - now) / GLIDE_MS);
      drag(speed.x * GLIDE_MS * (1 - left), speed.y * GLIDE_MS * (1 - left));
      speed = { x: speed.x * left, y: speed.y * left };
      glide(now);
    });
  }

  canvas.onpointerdown = ({ button, pointerId, clientX: x, clientY: y, timeStamp: t }) => {
    if (button !== 0) return;
    canvas.setPointerCapture(pointerId);
    pointers.set(pointerId, { x, y, t });
    speed = { x: 0, y: 0 };
  };
  canvas.onpointermove = ({ pointerId, clientX: x, clientY: y, timeStamp: t }) => {
    const [last, apart] = [pointers.get(pointerId), spread()];
    if (!last) return;
    pointers.set(pointerId, { x, y, t });
    drag((x - last.x) / pointers.size, (y - last.y) / pointers.size);
    view.zoomBy(PINCH_LEVELS * Math.log(spread() / apart));
    const took = pointers.size > 1 ? Infinity : Math.max(t - last.t, 16);
    speed = { x: (x - last.x) / took, y: (y - last.y) / took };
  };
  canvas.onpointerup = canvas.onpointercancel = ({ pointerId, timeStamp }) => {
    const last = pointers.get(pointerId);
    pointers.delete(pointerId);
    if (last && timeStamp - last.t < STILL_MS && !reducesMotion()) glide(performance.now());
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    // A wheel's notch is about 100 pixels or 3 lines; a touchpad sends many smaller steps.
    const notches = event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3);
    view.zoomBy(-WHEEL_LEVELS * Math.max(-1, Math.min(1, notches * (event.ctrlKey ? 10 : 1))));
  };
}
