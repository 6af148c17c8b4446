import { byId, element } from "../../dom";
import { gettext } from "../../i18n";
import type { GuidedState } from "../../protocol";

/** The bar under the view: back, a dot for each step of the route, and on. */
export class RouteBar {
  private readonly dots = byId("route-steps");
  private readonly back = byId("route-back");
  private readonly next = byId("route-next");
  private step = 0;

  constructor(private readonly go: (step: number) => void) {
    this.back.onclick = () => go(this.step - 1);
    this.next.onclick = () => go(this.step + 1);
  }

  show({ route, step, furthest }: GuidedState): void {
    const last = route.length - 1;
    this.step = step;
    if (this.dots.children.length !== route.length) this.dots.replaceChildren(...route.map((_, n) => this.dot(n)));
    for (const [n, dot] of [...this.dots.children].entries()) {
      dot.setAttribute("aria-label", nameOf(n, last));
      dot.setAttribute("aria-current", n === step ? "step" : "false");
      dot.classList.toggle("seen", n <= furthest);
      enable(dot, n <= furthest);
    }
    this.dots.children[step]?.scrollIntoView({ block: "nearest", inline: "center" });
    enable(this.back, step > 0);
    enable(this.next, step < last);
    Object.assign(byId("route-place"), { textContent: nameOf(step, last), className: step === last ? "at-goal" : "" });
  }

  /** The keyboard has Back and Next, and need not pass through every dot on its way to the panel. */
  private dot(step: number): HTMLElement {
    const dot = element("button", { type: "button", tabindex: "-1" });
    dot.onclick = () => this.go(step);
    return dot;
  }
}

function nameOf(step: number, last: number): string {
  if (step === 0) return gettext("Start of the route");
  return step === last ? gettext("Goal: the route ends here") : gettext("Step %(step)s of %(last)s", { step, last });
}

/** Not `disabled`, which would drop the keyboard's focus. */
export function enable(control: Element, enabled: boolean): void {
  control.setAttribute("aria-disabled", String(!enabled));
}
