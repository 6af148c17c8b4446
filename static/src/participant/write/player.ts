import { byId } from "../../dom";
import { gettext } from "../../i18n";
import type { Action, SharedState, WriteState } from "../../protocol";
import { GuidedPlayer, type Problem, wellFormed } from "../guided/player";
import type { Session } from "../session";

const SPACES = /[ \t\n\u00a0\u2000-\u200a\u3000]+/g; // the server counts by the same list

/** The draft is logged as the edits that made it, so its log grows with the typing and not with its length. */
export class WritePlayer extends GuidedPlayer<WriteState> {
  private readonly box = byId<HTMLTextAreaElement>("draft");
  private logged = "";
  /** What was last cut, copied or dragged from the box: moving one's own words about is not pasting. */
  private taken = "";
  private foreign = false;

  constructor(imageRoot: string, session: Session) {
    super(imageRoot, session);
    for (const type of ["cut", "copy", "dragstart"]) {
      this.box.addEventListener(type, () => {
        this.taken = this.box.value.slice(this.box.selectionStart, this.box.selectionEnd);
      });
    }
    this.box.onpaste = (event) => this.expect(event.clipboardData);
    this.box.ondrop = (event) => this.expect(event.dataTransfer);
    this.box.oninput = (event) => {
      const pasted = this.foreign && /^insertFrom(Paste|Drop)/.test(event.inputType);
      this.soon("draft", () => this.edit(pasted));
      if (pasted) this.flush();
    };
  }

  protected showWork({ draft, example, language, longestDraft }: SharedState & WriteState): void {
    Object.assign(this.box, { value: draft, maxLength: longestDraft });
    this.logged = draft;
    this.taken = "";
    byId("example").hidden = !example;
    Object.assign(byId("example-text"), { textContent: example, lang: language });
  }

  protected override unfinished(): Problem | undefined {
    const [{ shortest, longest }, goTo] = [this.state!, () => this.box.focus()];
    if (this.length < shortest) return { text: gettext("Write at least %(shortest)s characters.", { shortest }), goTo };
    if (this.length > longest) return { text: gettext("Shorten it to %(longest)s characters.", { longest }), goTo };
    return undefined;
  }

  protected override update(): void {
    super.update();
    const longest = this.state?.longest ?? 0;
    byId("length").textContent = `${this.length} / ${longest}`;
    this.box.setAttribute("aria-invalid", String(this.length > longest));
  }

  private get length(): number {
    return [...wellFormed(this.box.value).replace(SPACES, " ").replace(/^ | $/g, "")].length;
  }

  /** What was typed before is logged first, so that only what is pasted is counted as pasted. */
  private expect(incoming: DataTransfer | null): void {
    this.flush();
    this.foreign = incoming?.getData("text/plain").replace(/\r\n/g, "\n") !== this.taken;
  }

  /** The one replacement that turns the logged draft into the box's, in code points. */
  private edit(pasted: boolean): Action | null {
    const [before, after] = [[...this.logged], [...(this.logged = wellFormed(this.box.value))]];
    const shared = Math.min(before.length, after.length);
    let [start, end] = [0, 0];
    while (start < shared && before[start] === after[start]) start++;
    while (start + end < shared && before.at(-1 - end) === after.at(-1 - end)) end++;
    const [removed, text] = [before.length - start - end, after.slice(start, after.length - end).join("")];
    return removed || text ? { kind: "edit", start, removed, text, pasted } : null;
  }
}
