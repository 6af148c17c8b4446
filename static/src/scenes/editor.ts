/** The Layout page: the map beside the viewer, and the tools that change the draft. */
import { byId, element, takesText } from "../dom";
import { button, counted, onClick, rebuild, thumbnail } from "./controls";
import { type Doubt, SceneDocument, type State } from "./document";
import * as drafts from "./draft";
import type { Point } from "./drawing";
import { bindInspector, showInspector } from "./inspector";
import { type Drag, type Hit, SceneMap } from "./map";
import { showNotices, type Uploading } from "./notices";
import { Pairing } from "./pairing";
import { type Chosen, chosenFiles, droppedFiles, upload, uploadPlan } from "./upload";
import { SceneView } from "./view";

export type EditorData = State & { editable: boolean; accepts: string[] };
type Tool = "move" | "link" | "plan";

const HINTS: Record<Tool, string> = {
  move: "Drag a viewpoint to move it, or with Shift its whole floor.",
  link: "Click a viewpoint to link it to the selected one, even from another floor.",
  plan: "Drag the floor plan until it lies under the viewpoints.",
};

export class Editor {
  readonly scene: SceneDocument;
  readonly view = new SceneView();
  readonly map: SceneMap;
  readonly pairing = new Pairing(this);
  at = new URLSearchParams(location.hash.slice(1)).get("at") ?? "";
  link: drafts.Ends | null = null;
  tool: Tool = "move";
  /** The draft as it would be if the drag ended now. */
  private dragged: drafts.Draft | null = null;
  private band: [Point, Point] | null = null;
  private uploading: Uploading | null = null;
  private problems: string[] = [];
  private wasBusy = false;

  constructor(private readonly data: EditorData) {
    this.scene = new SceneDocument(data, data.editable);
    this.map = new SceneMap(() => ({
      draft: this.dragged ?? this.scene.draft,
      at: this.at,
      heading: this.view.heading,
      link: this.link,
      band: this.band,
      warned: new Set(this.doubts.filter(({ kind }) => kind !== "scale").flatMap((doubt) => doubt.viewpoints)),
      movingPlan: this.tool === "plan",
    }));
    this.scene.onChange = this.map.onFloor = () => this.show();
    this.view.onTurn = () => this.map.draw();
    this.view.onWalk = (to) => this.select(to);
    this.map.onClick = (hit) => this.click(hit);
    this.map.onDrag = (hit, event) => (this.scene.locked ? null : this.drag(hit, event));
    bindInspector(this);
    this.bindTools();
    this.bindUploads();
    this.show();
    this.map.reveal(this.at);
  }

  get spot(): drafts.Spot | undefined {
    return drafts.graphOf(this.scene.draft).spots.get(this.at);
  }

  get plan(): drafts.FloorPlan | undefined {
    return this.scene.draft.plans.find(({ floor }) => floor === this.map.floor);
  }

  private get doubts(): Doubt[] {
    return this.scene.state.doubts ?? [];
  }

  select(name: string, link: drafts.Ends | null = null): void {
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur(); // which enters its value
    [this.at, this.link] = [name, link];
    history.replaceState(null, "", `#${new URLSearchParams({ at: name })}`);
    if (this.tool === "plan") this.tool = "move";
    const [a, b] = (link ?? []).map((end) => drafts.graphOf(this.scene.draft).spots.get(end));
    if (a && b) this.view.look(Math.atan2(b.x - a.x, b.y - a.y), -0.2);
    this.map.reveal(name);
    this.pairing.end();
  }

  show(): void {
    const { scene } = this;
    const { draft } = scene;
    const busy = Boolean(scene.state.job?.pending);
    if (!this.spot || (this.wasBusy && !busy && !this.spot.placed)) {
      this.at = (draft.viewpoints.find((spot) => spot.placed) ?? draft.viewpoints[0])?.name ?? "";
    }
    if (this.wasBusy && !busy) this.map.fit();
    this.wasBusy = busy;
    if (this.link && !drafts.linkOf(draft, this.link)) this.link = null;
    if (this.tool === "plan" && !this.plan) this.tool = "move";
    byId("dropzone").hidden = Boolean(this.at || busy || this.uploading);
    byId("workspace").hidden = !this.at;
    for (const part of document.querySelectorAll<HTMLFieldSetElement>("fieldset.changes")) {
      part.disabled = !scene.editable || busy || Boolean(this.uploading);
    }
    byId<HTMLButtonElement>("undo").disabled = !scene.canUndo;
    byId<HTMLButtonElement>("redo").disabled = !scene.canRedo;
    for (const tool of ["move", "link", "plan"])
      byId(`tool-${tool}`).setAttribute("aria-pressed", `${tool === this.tool}`);
    byId("map-hint").textContent = scene.editable ? HINTS[this.tool] : "";
    for (const id of ["place", "propose", "pair", "point"]) byId(id).hidden = !scene.photos[this.at];
    byId("fit").hidden = !draft.marks.length;
    const proposed = draft.viewpoints.filter((spot) => spot.proposed_room && !spot.room).length;
    byId("accept").hidden = !proposed;
    byId("accept").textContent = `Accept ${counted(proposed, "proposed name")}`;
    showNotices(scene, this.uploading, this.problems);
    showInspector(this);
    this.showDoubts();
    if (this.at) this.view.show(draft, scene.photos, this.at);
    this.map.draw();
  }

  private showDoubts(): void {
    const { draft, photos } = this.scene;
    const loose = draft.viewpoints.filter((spot) => !spot.placed).map(({ name }) => name);
    const doubts = this.doubts.filter(({ kind }) => kind !== "unplaced");
    const placed = draft.viewpoints.length - loose.length;
    byId("counts").textContent = `${counted(placed, "viewpoint")}, ${counted(draft.links.length, "link")}`;
    byId("all-well").hidden = Boolean(doubts.length || loose.length);
    rebuild("doubts", doubts, () =>
      doubts.map(({ kind, text, viewpoints: [first, second] }) => {
        const go = () => {
          this.select(first!, second ? [first!, second] : null);
          if (kind === "scale" || kind === "guessed") byId("length").focus();
        };
        return element("li", {}, button(text, go, `doubt ${kind}`));
      }),
    );
    byId("tray").hidden = !loose.length;
    rebuild("tray-photos", loose, () =>
      loose.map((name) => {
        const photo = element("button", { class: "photo" }, thumbnail(photos, name), element("span", {}, name));
        photo.onclick = () => this.select(name);
        return photo;
      }),
    );
  }

  private click({ spot, link }: Hit): void {
    if (spot && this.tool === "link" && this.spot?.placed) this.join(this.at, spot);
    if (spot || link) this.select(spot ?? link![0], link ?? null);
    else if (this.link) this.select(this.at);
  }

  private join(from: string, to: string): void {
    const { draft } = this.scene;
    if (from !== to && !drafts.linkOf(draft, [from, to])) this.scene.change(drafts.withLink(draft, [from, to]));
  }

  private drag(start: Hit, { shiftKey }: PointerEvent): Drag | null {
    const [{ draft }, { plan }, { spot }] = [this.scene, this, start];
    const shifted = ({ x, y }: { x: number; y: number }, { point }: Hit) => ({
      x: x + point[0] - start.point[0],
      y: y + point[1] - start.point[1],
    });
    const previewed = (moved: (to: Hit) => drafts.Draft): Drag => ({
      move: (to) => (this.dragged = moved(to)),
      end: (to) => {
        this.dragged = null;
        if (this.scene.draft === draft) this.scene.change(moved(to));
      },
    });
    if (this.tool === "plan" && plan) {
      return previewed((to) => drafts.withPlan(draft, plan.floor, { ...plan, ...shifted(plan, to) }));
    }
    if (!spot) return null;
    this.select(spot);
    if (this.tool === "move") {
      const names = shiftKey ? drafts.sameFloor(draft, spot) : [spot];
      return previewed((to) => drafts.withSpots(draft, names, (each) => shifted(each, to)));
    }
    return {
      move: (to) => (this.band = [start.point, to.point]),
      end: (to) => {
        this.band = null;
        if (to.spot) this.join(spot, to.spot);
      },
    };
  }

  private bindTools(): void {
    const { scene, map } = this;
    const use = (tool: Tool) => ((this.tool = tool), this.show());
    const planFile = byId<HTMLInputElement>("plan-file");
    onClick("tool-move", () => use("move"));
    onClick("tool-link", () => use("link"));
    onClick("tool-plan", () => (this.plan ? use("plan") : planFile.click()));
    planFile.onchange = async () => {
      const [file, floor] = [planFile.files?.[0], map.floor];
      try {
        const [image, [x, y]] = [file && (await uploadPlan(file)), map.middle];
        if (image) scene.change(drafts.withPlan(scene.draft, floor, { floor, image, x, y, width: map.span, turn: 0 }));
      } catch (error) {
        this.problems.push((error as Error).message);
      }
      planFile.value = "";
      use("plan");
    };
    onClick("undo", () => scene.undo());
    onClick("redo", () => scene.redo());
    for (const step of ["place", "fit", "cancel"] as const) onClick(step, () => scene.act({ do: step }));
    onClick("propose", () => scene.act({ do: "rooms" }));
    onClick("accept", () => {
      const accepted = (spot: drafts.Spot) => ({ room: spot.room || spot.proposed_room, proposed_room: "" });
      scene.change(drafts.withSpots(scene.draft, drafts.graphOf(scene.draft).spots.keys(), accepted));
    });
    document.addEventListener("keydown", (event) => {
      if (takesText(event.target as Element) || document.querySelector("dialog[open]")) return;
      const key = event.key.toLowerCase();
      if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y")) {
        event.preventDefault();
        if (key === "y" || event.shiftKey) scene.redo();
        else scene.undo();
      } else if (key === "escape") this.select(this.at);
      else if (this.link && (key === "delete" || key === "backspace")) byId("cut").click();
    });
    // The other pages show what the server has, so they wait for the last change.
    for (const link of document.querySelectorAll<HTMLAnchorElement>("a[data-after-saving]")) {
      link.onclick = (event) => {
        if (!scene.unsaved) return;
        event.preventDefault();
        void scene.flush().then((saved) => saved && location.assign(link.href));
      };
    }
  }

  private bindUploads(): void {
    for (const kind of ["files", "folder"]) {
      const input = byId<HTMLInputElement>(`upload-${kind}`);
      input.onchange = () => void this.upload(chosenFiles(input)).then(() => (input.value = ""));
      for (const opener of document.querySelectorAll<HTMLElement>(`[data-upload=${kind}]`))
        opener.onclick = () => input.click();
    }
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      void droppedFiles(event.dataTransfer).then((files) => this.upload(files));
    };
    addEventListener("beforeunload", (event) => this.uploading && event.preventDefault());
  }

  private async upload(files: Chosen[]): Promise<void> {
    if (this.scene.locked || this.uploading || !files.length) return;
    const { problems, arrived } = await upload(files, this.data.accepts, (text, share) => {
      this.uploading = { text, share };
      this.show();
    });
    this.problems = problems;
    if (arrived) await this.scene.act({ do: "upload" });
    this.uploading = null;
    this.show();
  }
}
