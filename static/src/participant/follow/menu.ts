import { element } from "../../dom";

export interface MenuItem {
  label: string;
  hint: string;
  checked: boolean;
  pick(): void;
}

/** The list that opens under a highlight. */
export class Menu {
  anchor: HTMLElement | null = null;

  constructor(private readonly list: HTMLElement) {
    list.addEventListener("keydown", (event) => this.onKey(event));
    document.addEventListener("pointerdown", ({ target }) => {
      if (![list, this.anchor].some((part) => part?.contains(target as Node))) this.close();
    });
    addEventListener("resize", () => this.place());
    addEventListener("scroll", () => this.place(), true);
  }

  open(anchor: HTMLElement, groups: MenuItem[][]): void {
    this.close();
    this.anchor = anchor;
    anchor.setAttribute("aria-expanded", "true");
    const filled = groups.filter((items) => items.length);
    this.list.replaceChildren(...filled.map((items) => element("div", { role: "group" }, ...items.map(button))));
    this.list.hidden = false;
    this.place();
    this.list.querySelector("button")?.focus({ preventScroll: true });
  }

  close(): void {
    this.anchor?.setAttribute("aria-expanded", "false");
    this.anchor = null;
    this.list.hidden = true;
  }

  private place(): void {
    if (!this.anchor) return;
    const { left, top, bottom } = this.anchor.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = this.list;
    this.list.style.left = `${Math.max(8, Math.min(left, innerWidth - width - 12))}px`;
    this.list.style.top = `${bottom + height + 14 < innerHeight ? bottom + 6 : Math.max(8, top - height - 6)}px`;
  }

  private onKey(event: KeyboardEvent): void {
    const items = [...this.list.querySelectorAll("button")];
    const here = items.findIndex((item) => item === document.activeElement);
    const next = { ArrowDown: (here + 1) % items.length, ArrowUp: here - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) {
      items.at(next)?.focus();
    } else if (event.key === "Escape" || event.key === "Tab") {
      this.anchor?.focus();
      this.close();
    } else {
      return;
    }
    event.preventDefault();
  }
}

function button(item: MenuItem): HTMLElement {
  const attributes = { type: "button", role: "menuitemradio", tabindex: "-1", "aria-checked": String(item.checked) };
  const made = element("button", attributes, element("span", { dir: "auto" }, item.label));
  if (item.hint) made.append(" ", element("small", {}, item.hint));
  made.onclick = () => item.pick();
  return made;
}
