import { cookie } from "./cookies";

/** A double click acts once, and a form is sent once while its answer is on the way. */
export function actOnce(): void {
  // The second click may land on whichever button has taken the first one's place, even on the next page.
  const ignoreRepeat = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target as Element).closest("button, .button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", ignoreRepeat, { capture: true });

  let waiting = new WeakMap<HTMLFormElement, number>();
  addEventListener("pageshow", () => (waiting = new WeakMap()));
  document.addEventListener("submit", (event) => {
    const form = event.target as HTMLFormElement;
    if (event.defaultPrevented || form.method !== "post") return;
    if (Date.now() < (waiting.get(form) ?? 0)) return event.preventDefault();
    // The page stays if the answer opens elsewhere, or if loading is stopped, so the wait has an end.
    waiting.set(form, Date.now() + (form.target ? 1000 : 10_000));
    // Signing in again in another tab changes the token that forms must carry.
    const token = form.querySelector<HTMLInputElement>("[name=csrfmiddlewaretoken]");
    if (token) token.value = cookie("csrftoken") ?? token.value;
  });
}
