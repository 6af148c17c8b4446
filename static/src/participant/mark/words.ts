import { element } from "../../dom";

/**
 * The instruction as words that can be switched on and off: by a tap or a click, by dragging the mouse across them,
 * or with the arrow keys and Space. It is one stop for Tab.
 */
export class Words {
  private words: HTMLElement[] = [];
  /** While the mouse is down: the word where it went down, and whether it marks or unmarks. */
  private drag: { from: number; on: boolean } | null = null;
  private byMouse = false;

  constructor(
    private readonly text: HTMLElement,
    private readonly onChange: (first: number, last: number, on: boolean) => void,
  ) {
    addEventListener("pointerup", () => (this.drag = null));
  }

  /** Every second piece is a word. */
  show(pieces: string[]): void {
    this.words = [];
    this.text.replaceChildren(...pieces.map((piece, n) => (n % 2 ? this.word(piece) : element("span", {}, piece))));
    this.words[0]?.setAttribute("tabindex", "0");
  }

  paint(marks: { first: number; last: number }[]): void {
    for (const [n, word] of this.words.entries()) {
      const mark = marks.find(({ first, last }) => first <= n && n <= last);
      word.setAttribute("aria-checked", String(Boolean(mark)));
      word.nextElementSibling?.classList.toggle("within", Boolean(mark && n < mark.last));
    }
  }

  private word(text: string): HTMLElement {
    const n = this.words.length;
    const word = element("span", { role: "checkbox", tabindex: "-1", "aria-checked": "false" }, text);
    const isOn = () => word.getAttribute("aria-checked") === "true";
    word.onpointerdown = (event) => {
      this.byMouse = event.pointerType === "mouse"; // a finger may be about to scroll, so it waits for the tap
      if (!this.byMouse || event.button) return;
      this.drag = { from: n, on: !isOn() };
      this.onChange(n, n, this.drag.on);
    };
    word.onpointerenter = () => {
      if (this.drag) this.onChange(Math.min(this.drag.from, n), Math.max(this.drag.from, n), this.drag.on);
    };
    word.onclick = (event) => {
      if (!this.byMouse || !event.detail) this.onChange(n, n, !isOn());
    };
    word.onfocus = () => this.words.forEach((other) => (other.tabIndex = other === word ? 0 : -1));
    word.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const to = this.destination(event.key, n);
      if (to === undefined && event.key !== " " && event.key !== "Enter") return;
      event.preventDefault();
      if (to === undefined) return this.onChange(n, n, !isOn());
      if (!this.words[to]) return;
      if (event.shiftKey) this.onChange(Math.min(n, to), Math.max(n, to), true);
      this.words[to].focus();
    };
    this.words.push(word);
    return word;
  }

  private destination(key: string, from: number): number | undefined {
    const right = getComputedStyle(this.text).direction === "rtl" ? -1 : 1;
    const steps = { ArrowRight: right, ArrowLeft: -right, ArrowDown: 1, ArrowUp: -1 }[key];
    return steps ? from + steps : { Home: 0, End: this.words.length - 1 }[key];
  }
}
