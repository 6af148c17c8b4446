/** The editor's panel for whatever is selected: a viewpoint, a link or the floor plan. */
import { byId, element } from "../dom";
import { button, fill, onClick, onEntered, rebuild } from "./controls";
import * as drafts from "./draft";
import type { Editor } from "./editor";

const DEGREE = Math.PI / 180;

export function bindInspector(editor: Editor): void {
  const { scene, map } = editor;
  const chosen = () =>
    byId<HTMLInputElement>("whole-floor").checked ? drafts.sameFloor(scene.draft, editor.at) : [editor.at];
  const move = (change: (spot: drafts.Spot, from: drafts.Spot) => Partial<drafts.Spot>) => {
    const from = editor.spot!;
    scene.change(drafts.withSpots(scene.draft, chosen(), (spot) => change(spot, from)));
    map.reveal(editor.at);
  };
  const nameRoom = (room: string) =>
    scene.change(drafts.withSpots(scene.draft, [editor.at], () => ({ room: room.trim(), proposed_room: "" })));

  onEntered("room", ({ value }) => nameRoom(value));
  onClick("proposal", () => nameRoom(editor.spot!.proposed_room));
  onEntered("spot-x", ({ valueAsNumber: x }) => move((spot, from) => ({ x: spot.x + x - from.x })));
  onEntered("spot-y", ({ valueAsNumber: y }) => move((spot, from) => ({ y: spot.y + y - from.y })));
  onEntered("spot-floor", ({ valueAsNumber: level }) => {
    const { ground, storey } = scene.draft;
    move((spot, from) => ({ z: spot.z + ground + level * storey + from.height - from.z }));
  });
  onEntered("spot-turn", ({ valueAsNumber: degrees }) =>
    move((spot, from) => drafts.turnedAbout(spot, from.x, from.y, degrees * DEGREE - from.turn)),
  );
  onClick("unplace", () => scene.change(drafts.withoutPlace(scene.draft, editor.at)));
  onClick("put", () => {
    const [[x, y], { ground, storey, height }] = [map.middle, scene.draft];
    const z = ground + map.floor * storey + height;
    scene.change(drafts.withSpots(scene.draft, [editor.at], () => ({ placed: true, x, y, z, height })));
  });
  onClick("remove", () => {
    const draft = drafts.withoutPlace(scene.draft, editor.at);
    scene.change({ ...draft, viewpoints: draft.viewpoints.filter(({ name }) => name !== editor.at) });
  });

  onEntered("length", ({ valueAsNumber: metres }) =>
    scene.act({ do: "measure", ends: editor.link!, metres }).then(() => map.fit()),
  );
  onClick("keep", () => scene.change(drafts.withLink(scene.draft, editor.link!, { doubtful: false })));
  onClick("cut", () => scene.change(drafts.withoutLink(scene.draft, editor.link!)));
  onClick("point", () => editor.pairing.begin(...editor.link!));
  onClick("link-done", () => editor.select(editor.at));

  const changePlan = (change: Partial<drafts.FloorPlan>) =>
    scene.change(drafts.withPlan(scene.draft, map.floor, { ...editor.plan!, ...change }));
  onEntered("plan-width", ({ valueAsNumber: width }) => changePlan({ width }));
  onEntered("plan-turn", ({ valueAsNumber: degrees }) => changePlan({ turn: degrees * DEGREE }));
  onClick("plan-remove", () => scene.change(drafts.withPlan(scene.draft, map.floor, null)));
  onClick("plan-done", () => editor.select(editor.at));

  onEntered("storey", ({ valueAsNumber: storey }) => {
    const { draft } = scene;
    const lifted = ({ z, height }: drafts.Spot) => ({
      z: draft.ground + height + ((z - height - draft.ground) * storey) / draft.storey,
    });
    scene.change({ ...drafts.withSpots(draft, drafts.graphOf(draft).spots.keys(), lifted), storey });
  });
}

export function showInspector(editor: Editor): void {
  const { scene, spot, link, plan } = editor;
  const { draft } = scene;
  const { spots, near } = drafts.graphOf(draft);
  const movingPlan = editor.tool === "plan" && plan;
  byId("plan-panel").hidden = !movingPlan;
  byId("link-panel").hidden = !link || Boolean(movingPlan);
  byId("spot-panel").hidden = !spot || Boolean(link || movingPlan);
  fill("storey", draft.storey);
  if (plan) {
    fill("plan-width", plan.width);
    fill("plan-turn", plan.turn / DEGREE);
  }
  if (link) {
    const { guessed, doubtful, metres } = drafts.linkOf(draft, link)!;
    const [a, b] = [spots.get(link[0])!, spots.get(link[1])!];
    const known = draft.scale_known && (!guessed || metres);
    byId("link-name").textContent = link.join(" to ");
    fill("length", known ? Math.hypot(a.x - b.x, a.y - b.y) : "");
    const others = draft.links.some((other) => other.metres && !drafts.joins(other.ends, link));
    byId("length-help").textContent =
      others || (guessed && draft.scale_known) ? "The layout is fitted to it." : "The whole scene is scaled to it.";
    byId("keep").hidden = !doubtful;
  }
  if (!spot) return;
  byId("spot-name").textContent = spot.name;
  byId("placed").hidden = byId("unplace").hidden = !spot.placed;
  byId("put").hidden = byId("unplaced").hidden = spot.placed;
  fill("room", spot.room);
  fill("spot-x", spot.x);
  fill("spot-y", spot.y);
  fill("spot-floor", drafts.levelOf(draft, spot));
  fill("spot-turn", (((spot.turn / DEGREE) % 360) + 360) % 360);
  byId("proposal").hidden = !spot.proposed_room || Boolean(spot.room);
  byId("proposal").textContent = `Looks like: ${spot.proposed_room}`;
  const neighbours = near.get(spot.name)!;
  rebuild("spot-links", [spot.name, neighbours], () =>
    neighbours.map((to) => button(`Its link to ${to}`, () => editor.select(spot.name, [spot.name, to]), "quiet")),
  );
  const rooms = [...new Set(draft.viewpoints.map(({ room }) => room))].filter(Boolean).sort();
  rebuild("rooms", rooms, () => rooms.map((value) => element("option", { value })));
}
