import { byId, element } from "../dom";
import type { Action, Choice, Segment, TrialState } from "../protocol";
import { Menu, type MenuItem } from "./menu";

/** The instruction with its highlights, as the participant's choices leave it. */
export class Instruction {
  private readonly text = byId("instruction");
  private readonly menu = new Menu(byId("menu"));
  private segments: Segment[] = [];
  private choices: Record<string, Choice> = {};

  constructor(private readonly log: (action: Action) => void) {}

  show(state: TrialState): void {
    this.menu.close();
    this.segments = state.segments;
    this.choices = { ...state.choices };
    byId("reason").replaceChildren();
    this.text.lang = state.language;
    const highlights = state.segments.filter((segment) => segment.highlight !== undefined);
    const legend = byId("legend");
    legend.hidden = !highlights.length;
    legend.textContent = `Marked words may be wrong.${highlights[0]?.suggestions ? " Select one to see suggestions." : ""}`;
    this.render();
  }

  private render(focus?: number): void {
    this.text.replaceChildren(...this.segments.flatMap((segment) => [...this.nodes(segment), ...this.why(segment)]));
    this.text.querySelector<HTMLElement>(`[data-highlight="${focus}"]`)?.focus();
  }

  private nodes(segment: Segment): (Node | string)[] {
    const highlight = segment.highlight;
    if (highlight === undefined) return [segment.text];
    const choice = this.choices[highlight];
    const mark = markOf(segment, choice);
    if (!segment.suggestions) return [mark];
    const control = element(
      "span",
      { role: "button", tabindex: "0", "aria-haspopup": "menu", "aria-expanded": "false" },
      mark,
    );
    control.dataset.highlight = String(highlight);
    control.onclick = () => this.toggle(control, segment, highlight);
    control.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.toggle(control, segment, highlight);
    };
    if (choice === undefined) return [control];
    const undo = element(
      "button",
      { type: "button", class: "aside", "aria-label": `Undo the choice for ${segment.text}` },
      "Undo",
    );
    undo.onclick = () => this.choose(highlight, undefined);
    return [control, undo];
  }

  private why({ highlight, reason, text }: Segment): Node[] {
    if (highlight === undefined || !reason) return [];
    const button = element("button", { type: "button", class: "aside", "aria-label": `Why? ${text}` }, "Why?");
    button.onclick = () => {
      this.log({ kind: "reason", highlight });
      byId("reason").replaceChildren(element("strong", {}, `“${text}”`), ` ${reason}`);
    };
    return [button];
  }

  private toggle(control: HTMLElement, segment: Segment, highlight: number): void {
    if (this.menu.anchor === control) return this.menu.close();
    this.log({ kind: "open", highlight });
    const item = (choice: Choice, label: string, hint = ""): MenuItem => ({
      label,
      hint,
      checked: this.choices[highlight] === choice,
      pick: () => this.choose(highlight, choice),
    });
    this.menu.open(control, [
      (segment.suggestions ?? []).map((words, place) => item(place, words || "Delete these words")),
      [item("original", segment.text, "original"), item("none", "None of these")],
    ]);
  }

  private choose(highlight: number, choice: Choice | undefined): void {
    this.menu.close();
    if (choice === undefined) delete this.choices[highlight];
    else this.choices[highlight] = choice;
    this.log(choice === undefined ? { kind: "undo", highlight } : { kind: "choose", highlight, choice });
    this.render(highlight);
  }
}

/** Each state has its own kind of line and its own words for a screen reader, so none rests on colour. */
export function markOf(segment: Segment, choice: Choice | undefined): HTMLElement {
  const words = typeof choice === "number" ? segment.suggestions?.[choice] : undefined;
  const state = words === undefined ? (choice ?? "doubt") : words ? "replaced" : "deleted";
  const spoken = {
    doubt: "may be wrong",
    replaced: "corrected",
    deleted: "deleted",
    original: "kept",
    none: "no suggestion fits",
  };
  const label = element("span", { class: "hidden-label", lang: "en" }, ` (${spoken[state as keyof typeof spoken]})`);
  return element("span", {}, element("mark", { class: String(state) }, words || segment.text), label);
}
