import { byId, element } from "../dom";

export interface Candidate {
  start: number;
  end: number;
  wrong: boolean;
  probability: number | null;
  suggestions: string[];
  /** The corrections; an empty one deletes the words. */
  chosen: string[];
}

/** The editor of a task's gold labels. Offsets are code points, so the text is kept as an array of them. */
export class SpanEditor {
  private readonly characters: string[];
  private readonly text = byId("instruction");

  constructor(
    instruction: string,
    private readonly spans: Candidate[],
  ) {
    this.characters = [...instruction];
    for (const span of spans) if (span.wrong) this.markWrong(span);
    const add = byId<HTMLButtonElement>("add-span");
    document.addEventListener("selectionchange", () => (add.disabled = !this.selection()));
    add.onmousedown = (event) => event.preventDefault(); // keeps the selection
    add.onclick = () => this.addSelection();
    byId("review").onsubmit = (event) => this.submit(event);
    this.render();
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
    let span = this.spans.find(({ start, end }) => start === place.start && end === place.end);
    if (!span) this.spans.push((span = { ...place, wrong: true, probability: null, suggestions: [], chosen: [] }));
    this.spans.sort((a, b) => a.start - b.start);
    this.markWrong(span);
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
    correction.value = span.chosen.filter(Boolean).join(" | ");
    remove.checked = span.chosen.includes("");
    correction.oninput = remove.onchange = () => {
      const typed = correction.value.split("|").map((part) => part.trim());
      span.chosen = [...typed.filter(Boolean), ...(remove.checked ? [""] : [])];
    };
    row.append(correction, offered, element("label", {}, remove, "Delete"));
    return row;
  }

  private submit(event: Event): void {
    const gold = this.spans.filter((span) => span.wrong);
    const bare = gold.find((span) => !span.chosen.length);
    if (bare) {
      event.preventDefault();
      Object.assign(byId("problem"), {
        hidden: false,
        textContent: `“${this.words(bare.start, bare.end)}” needs a correction, or to be deleted.`,
      });
    }
    byId<HTMLInputElement>("gold").value = JSON.stringify(
      gold.map(({ start, end, chosen }) => ({ start, end, corrections: chosen })),
    );
  }
}
