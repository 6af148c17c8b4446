import { takesText } from "../dom";
import type { Markers } from "./markers";
import type { Panorama } from "./panorama";

const RADIANS_A_SECOND = 1.8;
const TAP = 0.1;
const LOOK: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 0.6],
  ArrowDown: [0, -0.6],
};

/** On a keyboard without Latin letters, a key is known by the letter in its place on a US one. */
function nameOf({ key, code }: KeyboardEvent): string {
  return (/^[ -~]+$/.test(key) ? key : code.replace("Key", "")).toLowerCase();
}

/**
 * Arrows look wherever the focus is, unless a menu, a dialog or text needs them. The other keys also leave a focused
 * control alone. Nothing that is typed, or pressed while an input method composes, reaches the view.
 */
export function bindKeys(viewer: HTMLElement, panorama: Panorama, markers: Markers): void {
  const held = new Set<string>();
  let turning = false;

  function turn(keys: Iterable<string>, radians: number): void {
    for (const key of keys) {
      const { heading, elevation } = panorama.direction;
      panorama.look(heading + LOOK[key]![0] * radians, elevation + LOOK[key]![1] * radians);
    }
  }

  function keepTurning(since: number): void {
    turning = held.size > 0;
    if (!turning) return;
    requestAnimationFrame(() => {
      const now = performance.now();
      turn(held, (Math.min(now - since, 100) / 1000) * RADIANS_A_SECOND);
      keepTurning(now);
    });
  }

  const commands: Record<string, () => void> = {
    enter: () => markers.stepForward(),
    " ": () => markers.stepForward(),
    w: () => markers.stepForward(),
    n: () => markers.faceNext(),
    "+": () => panorama.zoomBy(15),
    "=": () => panorama.zoomBy(15),
    "-": () => panorama.zoomBy(-15),
  };

  document.addEventListener("keydown", (event) => {
    const target = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || takesText(target)) return;
    if (event.defaultPrevented || target.closest("dialog, [role=menu]")) return;
    if (target.matches("#panel-text:focus-visible") && event.key in LOOK) return;
    const command = target.closest("button, a, [role=button]") ? undefined : commands[nameOf(event)];
    if (!command && !(event.key in LOOK)) return;
    event.preventDefault();
    if (event.repeat) return;
    if (command) return command();
    held.add(event.key);
    turn([event.key], TAP);
    if (!turning) keepTurning(performance.now());
  });
  document.addEventListener("keyup", (event) => held.delete(event.key));
  addEventListener("blur", () => held.clear());
}
