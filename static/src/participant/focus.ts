import { takesText } from "../dom";

/**
 * After any action by mouse or touch, keys go to the view: Enter must walk, and not press the last button again.
 * Someone who reaches a control with Tab keeps their place. Dialogs, menus and text fields keep the focus while in use.
 */
export function returnKeysTo(view: HTMLElement): void {
  let pointing = false;

  function settle(): void {
    const focused = document.activeElement ?? document.body;
    // A radio button that kept the focus would change its answer when the arrow keys are used to look around.
    const typing = takesText(focused) && !focused.matches("[type=radio], [type=checkbox]");
    if (!pointing || typing || focused.closest("[role=menu]")) return;
    if (!document.querySelector("dialog[open]")) view.focus({ preventScroll: true });
  }

  addEventListener("pointerdown", () => (pointing = true), true);
  addEventListener("keydown", ({ key }) => key === "Tab" && (pointing = false), true);
  // Moving the focus would drop words that were just selected by dragging.
  addEventListener("click", ({ target }) => (isControl(target) || getSelection()?.isCollapsed) && settle());
  // A dialog or a menu that closes hands the focus back to the control that opened it.
  addEventListener("focusin", ({ target }) => isControl(target) && settle());
  addEventListener("close", settle, true);
}

function isControl(target: EventTarget | null): boolean {
  return target instanceof Element && target.closest("button, [role=button]") !== null;
}
