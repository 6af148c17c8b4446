/** What the editor says above its map: progress, trouble, and what an upload left out. */
import { byId, element } from "../dom";
import { button, rebuild } from "./controls";
import type { SceneDocument } from "./document";

export interface Uploading {
  text: string;
  share: number;
}

export function showNotices(scene: SceneDocument, uploading: Uploading | null, problems: string[]): void {
  const { job, notes, waiting, applied } = scene.state;
  const { trouble } = scene;
  const busy = Boolean(uploading || job?.pending);
  byId("progress").hidden = !busy;
  byId("cancel").hidden = Boolean(uploading) || !scene.editable;
  const stage = job?.total ? `${job.stage}: ${job.done} of ${job.total}` : job?.stage;
  byId("progress-text").textContent = uploading?.text ?? stage ?? "";
  const share = uploading?.share ?? (job?.total ? job.done / job.total : NaN);
  if (share >= 0) byId<HTMLProgressElement>("progress-bar").value = share;
  else byId("progress-bar").removeAttribute("value");

  const saving = byId("saving");
  saving.dataset.state = !scene.unsaved ? "saved" : trouble ? "offline" : "saving";
  saving.textContent = !scene.unsaved ? "Saved" : trouble ? "Not saved" : "Saving…";

  const outcome = job && !job.pending && job.error ? job : null;
  const leftOut = [...problems, ...notes];
  const act = (what: "upload" | "discard" | "apply" | "revert") => () => scene.act({ do: what });
  const dismiss = () => (problems.splice(0), scene.act({ do: "dismiss" }));
  rebuild("notices", [trouble, outcome, leftOut, waiting, applied, busy], () => {
    const shown: HTMLElement[] = [];
    const note = (kind: string, text: Node | string, ...buttons: HTMLElement[]) =>
      shown.push(
        element("div", { class: `note actions ${kind}` }, element("div", { class: "grow" }, text), ...buttons),
      );
    if (trouble?.conflict) {
      const choices = [button("Load that", () => scene.resolve(false)), button("Keep mine", () => scene.resolve(true))];
      note("bad", trouble.text, ...choices);
    } else if (trouble) note("bad", trouble.text + (scene.unsaved ? " Your changes are kept in this browser." : ""));
    if (busy || !scene.editable) return shown;
    if (outcome && !leftOut.length)
      note(outcome.status === "done" ? "good" : "bad", outcome.error, button("OK", dismiss));
    if (leftOut.length) {
      const lines = [...(outcome ? [outcome.error] : []), ...leftOut].map((line) => element("li", {}, line));
      note("", element("ul", { tabindex: "0" }, ...lines), button("OK", dismiss));
    }
    if (waiting) {
      const text =
        "Files from an unfinished upload are on the server. Choose the same files again to go on from there.";
      note("", text, button("Use what has arrived", act("upload")), button("Discard them", act("discard")));
    }
    if (!applied) {
      const text = "Task sets use this scene, and do not have your changes yet.";
      note("", text, button("Apply the changes", act("apply"), "primary"), button("Revert", act("revert")));
    }
    return shown;
  });
}
