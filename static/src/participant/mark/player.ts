import { byId, element } from "../../dom";
import { gettext } from "../../i18n";
import type { Mark, MarkState, SharedState } from "../../protocol";
import { GuidedPlayer, type Problem, wellFormed } from "../guided/player";
import { Words } from "./words";

const SENTENCE_END = /\p{Sentence_Terminal}/u;

/** Marked words that stand together in a sentence are one mark, which takes one correction. */
export class MarkPlayer extends GuidedPlayer<MarkState> {
  private readonly words = new Words(byId("instruction"), (first, last, on) => this.change(first, last, on));
  private pieces: string[] = [];
  private marks: Mark[] = [];

  protected showWork({ pieces, marks, language }: SharedState & MarkState): void {
    [this.pieces, this.marks] = [pieces, marks];
    byId("instruction").lang = language;
    this.words.show(pieces);
    this.render();
  }

  protected override unfinished(): Problem | undefined {
    const open = this.marks.find((mark) => mark.correction === null || mark.correction === this.textOf(mark));
    if (!open) return undefined;
    return {
      text: gettext("Correct or delete “%(words)s”.", { words: this.textOf(open) }),
      goTo: () => byId("marks").children[this.marks.indexOf(open)]?.querySelector("input")?.focus(),
    };
  }

  private textOf({ first, last }: Mark): string {
    return this.pieces.slice(2 * first + 1, 2 * last + 2).join("");
  }

  private change(from: number, to: number, on: boolean): void {
    const marks: Mark[] = [];
    const before = (word: number) => this.marks.find(({ first, last }) => first <= word && word <= last);
    for (let word = 0; 2 * word + 1 < this.pieces.length; word++) {
      if (!(from <= word && word <= to ? on : before(word))) continue;
      if (marks.at(-1)?.last !== word - 1 || SENTENCE_END.test(this.pieces[2 * word]!)) {
        marks.push({ first: word, last: word, correction: null });
      }
      const mark = marks.at(-1)!;
      mark.last = word;
      mark.correction ??= before(word)?.correction ?? null;
    }
    if (!this.walking || marks.length > this.state!.mostMarks) return;
    if (JSON.stringify(marks) === JSON.stringify(this.marks)) return;
    this.marks = marks;
    this.render();
    this.save();
    this.flush();
  }

  private save(): void {
    this.soon("marks", () => ({ kind: "marks", marks: structuredClone(this.marks) }));
  }

  private render(): void {
    this.words.paint(this.marks);
    byId("marks").replaceChildren(...this.marks.map((mark) => this.row(mark)));
    this.submit.textContent = this.marks.length ? gettext("Submit") : gettext("There are no mistakes");
  }

  private row(mark: Mark): HTMLElement {
    const [words, { language, longestCorrection }] = [this.textOf(mark), this.state!];
    const correction = element("input", {
      dir: "auto",
      lang: language,
      autocomplete: "off",
      autocapitalize: "off",
      maxlength: String(longestCorrection),
      placeholder: gettext("What should it say?"),
      "aria-label": gettext("Correction of “%(words)s”", { words }),
    });
    const remove = element("input", { type: "checkbox" });
    correction.value = mark.correction ?? "";
    correction.disabled = remove.checked = mark.correction === "";
    correction.oninput = remove.onchange = () => {
      correction.disabled = remove.checked;
      mark.correction = remove.checked ? "" : wellFormed(correction.value).replace(/\s+/g, " ").trim() || null;
      this.save();
    };
    const label = gettext("Unmark “%(words)s”", { words });
    const unmark = element("button", { type: "button", class: "quiet small", "aria-label": label }, "✕");
    unmark.onclick = () => {
      this.change(mark.first, mark.last, false);
      byId("instruction").querySelector<HTMLElement>('[tabindex="0"]')?.focus();
    };
    const quoted = element("mark", { lang: language, dir: "auto" }, words);
    return element("li", {}, quoted, correction, element("label", {}, remove, gettext("Delete these words")), unmark);
  }
}
