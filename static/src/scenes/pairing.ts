/** Placing by hand: in each of two photos, a person clicks the spot where the other was taken. */
import { byId, element } from "../dom";
import { onClick, thumbnail } from "./controls";
import { graphOf, type Mark } from "./draft";
import type { Editor } from "./editor";

const MOST_OFFERED = 120;

export class Pairing {
  private readonly chooser = byId<HTMLDialogElement>("chooser");
  private readonly search = byId<HTMLInputElement>("chooser-search");

  constructor(private readonly editor: Editor) {
    onClick("pair", () => {
      this.search.value = "";
      this.offer();
      this.chooser.showModal();
    });
    this.search.oninput = () => this.offer();
    onClick("chooser-close", () => this.chooser.close());
    onClick("pair-cancel", () => this.end());
  }

  begin(first: string, second: string): void {
    this.ask(first, second, "1 of 2", (forth) =>
      this.ask(second, first, "2 of 2", (back) => {
        this.end();
        void this.editor.scene.act({ do: "join", marks: [forth, back] }).then((joined) => {
          if (!joined) return;
          const { spots } = graphOf(this.editor.scene.draft);
          this.editor.view.look(back.heading + spots.get(second)!.turn, -0.2);
          this.editor.map.fit();
          this.editor.select(second);
        });
      }),
    );
  }

  end(): void {
    this.editor.view.onPick = null;
    byId("pair-prompt").hidden = true;
    this.editor.show();
  }

  private ask(origin: string, target: string, step: string, then: (mark: Mark) => void): void {
    const { scene, view } = this.editor;
    this.editor.select(origin);
    byId("pair-prompt").hidden = false;
    byId("pair-text").replaceChildren(
      thumbnail(scene.photos, target),
      element("span", {}, `${step}. Click the floor where `, element("strong", {}, target), " was taken."),
    );
    view.look(view.heading, -0.25);
    view.onPick = (heading, elevation) =>
      then({ origin, target, heading: heading - graphOf(scene.draft).spots.get(origin)!.turn, elevation, by: "click" });
    this.editor.show();
    byId("viewer").focus();
  }

  /** Photos are mostly taken and numbered in the order of walking, so those next to this one come first. */
  private offer(): void {
    const { scene, at } = this.editor;
    const names = scene.draft.viewpoints.map(({ name }) => name);
    const order = new Map(names.sort(new Intl.Collator("en", { numeric: true }).compare).map((name, n) => [name, n]));
    const away = (name: string) => Math.abs(order.get(name)! - order.get(at)! - 0.1);
    const { spots } = graphOf(scene.draft);
    const choices = names
      .filter((name) => name !== at && name.toLowerCase().includes(this.search.value.trim().toLowerCase()))
      .sort((a, b) => away(a) - away(b))
      .slice(0, MOST_OFFERED)
      .map((name) => {
        const state = spots.get(name)!.placed ? "" : element("span", { class: "badge warn" }, "Not placed");
        const choice = element(
          "button",
          { class: "photo" },
          thumbnail(scene.photos, name),
          element("span", {}, name),
          state,
        );
        choice.onclick = () => {
          this.chooser.close();
          this.begin(at, name);
        };
        return choice;
      });
    byId("chooser-photos").replaceChildren(...choices);
  }
}
