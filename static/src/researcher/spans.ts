import { byId, element } from "../dom";

/** A phrase that a source has scored. */
export interface Phrase {
  start: number;
  end: number;
  probability: number | null;
  suggestions: string[];
}

interface Candidate extends Phrase {
  wrong: boolean;
  /** An empty one deletes the words. */
  chosen: string[];
}

const DELETE_IN_WORDS = "(delete)";

/**
 * The editor of a task's gold labels, which it keeps in the form's field `gold`, as a task file has them.
 * Offsets are code points, so the text is kept as an array of them.
 */
export class SpanEditor {
  private readonly characters: string[];
  private readonly text = byId("instruction");
  private readonly field = byId<HTMLInputElement>("gold");
  private readonly spans: Candidate[];

  constructor(instruction: string, phrases: Phrase[]) {
    this.characters = [...instruction];
    this.spans = phrases.map((phrase) => ({ ...phrase, wrong: false, chosen: phrase.suggestions.slice(0, 1) }));
    const add = byId<HTMLButtonElement>("add-span");
    document.addEventListener("selectionchange", () => (add.disabled = !this.selection()));
    add.onmousedown = (event) => event.preventDefault(); // keeps the selection
    add.onclick = () => this.addSelection();
    this.field.form!.onsubmit = (event) => this.submit(event);
    this.field.form!.addEventListener("restored", () => this.load());
    this.load();
  }

  private load(): void {
    const gold = JSON.parse(this.field.value) as { start: number; end: number; corrections: string[] }[];
    for (const span of this.spans) span.wrong = false;
    for (const { start, end, corrections } of gold) this.markAt(start, end).chosen = corrections;
    this.render();
  }

  private store(): void {
    const gold = this.spans.filter((span) => span.wrong);
    this.field.value = JSON.stringify(gold.map(({ start, end, chosen }) => ({ start, end, corrections: chosen })));
    this.field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  private markAt(start: number, end: number): Candidate {
    let span = this.spans.find((other) => other.start === start && other.end === end);
    if (!span) this.spans.push((span = { start, end, wrong: true, probability: null, suggestions: [], chosen: [] }));
    this.spans.sort((a, b) => a.start - b.start);
    this.markWrong(span);
    return span;
  }

  private words(start: number, end?: number): string {
    return this.characters.slice(start, end).join("");
  }

  private markWrong(span: Candidate): void {
    for (const other of this.spans) other.wrong &&= other.end <= span.start || span.end <= other.start;
    span.wrong = true;
  }

  private selection(): { start: number; end: number } | null {
    const selected = getSelection();
    const range = selected?.rangeCount ? selected.getRangeAt(0) : null;
    const words = range?.toString() ?? "";
    if (!range || !words.trim() || !this.text.contains(range.commonAncestorContainer)) return null;
    const before = new Range();
    before.setStart(this.text, 0);
    before.setEnd(range.startContainer, range.startOffset);
    const start = [...before.toString()].length + words.length - words.trimStart().length;
    return { start, end: start + [...words.trim()].length };
  }

  private addSelection(): void {
    const place = this.selection();
    if (!place) return;
    const span = this.markAt(place.start, place.end);
    this.store();
    this.render();
    byId(`correction-${this.spans.indexOf(span)}`).focus();
  }

  private render(): void {
    let position = 0;
    const parts = this.spans.flatMap(({ start, end, wrong }) => {
      if (!wrong) return [];
      const before = this.words(position, start);
      position = end;
      return [before, element("mark", {}, this.words(start, end))];
    });
    this.text.replaceChildren(...parts, this.words(position));
    byId("spans").replaceChildren(...this.spans.map((span, number) => this.row(span, number)));
  }

  private row(span: Candidate, number: number): HTMLElement {
    const words = this.words(span.start, span.end);
    const wrong = element("input", { type: "checkbox", id: `wrong-${number}` });
    wrong.checked = span.wrong;
    wrong.onchange = () => {
      if (wrong.checked) this.markWrong(span);
      else span.wrong = false;
      this.store();
      this.render();
      byId(wrong.id).focus();
    };
    const chance = element(
      "span",
      { class: "muted number" },
      span.probability === null ? "" : `${Math.round(100 * span.probability)}%`,
    );
    const row = element("div", { class: "span" }, element("label", {}, wrong, words), chance);
    if (!span.wrong) return row;

    const offered = element(
      "datalist",
      { id: `offered-${number}` },
      ...span.suggestions.filter(Boolean).map((value) => element("option", { value })),
    );
    const correction = element("input", {
      id: `correction-${number}`,
      list: offered.id,
      "aria-label": `Correction of ${words}`,
      placeholder: "Correction",
    });
    const remove = element("input", { type: "checkbox", "aria-label": `Delete ${words}` });
    correction.disabled = remove.checked = span.chosen.length === 1 && !span.chosen[0];
    correction.value = remove.checked ? "" : span.chosen.map((text) => text || DELETE_IN_WORDS).join(" | ");
    correction.oninput = remove.onchange = () => {
      const typed = correction.value.split("|").flatMap((part) => part.trim() || []);
      correction.disabled = remove.checked;
      span.chosen = remove.checked ? [""] : typed.map((text) => (text === DELETE_IN_WORDS ? "" : text));
      this.store();
    };
    row.append(correction, offered, element("label", {}, remove, "Delete"));
    return row;
  }

  private submit(event: Event): void {
    const bare = this.spans.find((span) => span.wrong && !span.chosen.length);
    if (bare) {
      event.preventDefault();
      Object.assign(byId("problem"), {
        hidden: false,
        textContent: `“${this.words(bare.start, bare.end)}” needs a correction, or to be deleted.`,
      });
    }
  }
}
