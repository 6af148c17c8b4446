import { byId, element } from "../../dom";
import { gettext } from "../../i18n";
import type { Action, Choice, FollowState, Segment, SharedState } from "../../protocol";
import { Menu, type MenuItem } from "./menu";

/** The instruction with its highlights, as the participant's choices leave it. */
export class Instruction {
  private readonly text = byId("instruction");
  private readonly menu = new Menu(byId("menu"));
  private segments: Segment[] = [];
  private choices: Record<string, Choice> = {};
  private locked = false;

  constructor(private readonly log: (action: Action) => void) {
    byId("close-reason").onclick = () => showReason();
    document.addEventListener("keydown", ({ key }) => key === "Escape" && showReason());
  }

  clear(): void {
    this.segments = [];
    this.render();
  }

  /** Once choices are no longer logged, none can be made. */
  lock(): void {
    this.locked = true;
    this.menu.close();
    showReason();
    byId("legend").hidden = true;
    this.render();
  }

  show(state: SharedState & FollowState): void {
    this.menu.close();
    this.segments = state.segments;
    this.choices = { ...state.choices };
    this.locked = false;
    byId("panel-text").scrollTop = 0;
    this.text.lang = state.language;
    const highlights = state.segments.filter((segment) => segment.highlight !== undefined);
    const legend = byId("legend");
    legend.hidden = !highlights.length;
    legend.textContent = highlights[0]?.suggestions
      ? gettext("Marked words may be wrong. Select one to see suggestions.")
      : gettext("Marked words may be wrong.");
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
    if (!segment.suggestions || this.locked) return [mark];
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
      {
        type: "button",
        class: "aside",
        "aria-label": gettext("Undo the choice for %(words)s", { words: segment.text }),
      },
      gettext("Undo"),
    );
    undo.onclick = () => this.choose(highlight, undefined);
    return [control, undo];
  }

  private why({ highlight, reason, text }: Segment): Node[] {
    if (highlight === undefined || !reason || this.locked) return [];
    const button = element(
      "button",
      { type: "button", class: "aside", "aria-label": `${gettext("Why?")} ${text}` },
      gettext("Why?"),
    );
    button.onclick = () => {
      this.log({ kind: "reason", highlight });
      showReason(element("strong", {}, `“${text}”`), ` ${reason}`);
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
      (segment.suggestions ?? []).map((words, place) => item(place, words || gettext("Delete these words"))),
      [item("original", segment.text, gettext("original")), item("none", gettext("None of these"))],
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

/** It lies over the picture, beside the instruction, so it is in view however far the text is scrolled. */
function showReason(...words: (Node | string)[]): void {
  byId("reason").replaceChildren(...words);
  byId("close-reason").hidden = !words.length;
}

/** Each state has its own kind of line and its own words for a screen reader, so none rests on colour. */
export function markOf(segment: Segment, choice: Choice | undefined): HTMLElement {
  const words = typeof choice === "number" ? segment.suggestions?.[choice] : undefined;
  const state = words === undefined ? (choice ?? "doubt") : words ? "replaced" : "deleted";
  const spoken = {
    doubt: gettext("may be wrong"),
    replaced: gettext("corrected"),
    deleted: gettext("deleted"),
    original: gettext("kept"),
    none: gettext("no suggestion fits"),
  };
  const label = element(
    "span",
    { class: "hidden-label", lang: document.documentElement.lang },
    ` (${spoken[state as keyof typeof spoken]})`,
  );
  return element("span", {}, element("mark", { class: String(state) }, words || segment.text), label);
}
