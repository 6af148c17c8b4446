/** The parts of the page that only report: progress, the practice's steps and the state of saving. */
import { byId } from "../dom";
import { gettext } from "../i18n";
import type { SharedState } from "../protocol";
import type { Saving } from "./session";

export function showProgress(state: SharedState): void {
  const practising = state.attempt !== null;
  const title = practising
    ? gettext("Practice route")
    : gettext("Route %(number)s of %(routes)s", { number: state.number, routes: state.routes });
  byId("heading").textContent = title;
  Object.assign(byId<HTMLProgressElement>("progress"), { max: state.routes, value: Math.max(0, state.number - 1) });
  byId("step-routes").textContent = practising ? gettext("Routes") : title;
  document.querySelector(".steps [aria-current]")?.removeAttribute("aria-current");
  byId(practising ? "step-practice" : "step-routes").setAttribute("aria-current", "step");
  document.getElementById("step-practice")?.classList.toggle("done", !practising);

  const lead = byId("lead");
  const passed = state.number === 1 && state.hasPractice && state.seq === 0;
  const again = (state.attempt ?? 0) > 1;
  lead.hidden = !passed && !again;
  lead.className = passed ? "note good" : "note bad";
  lead.textContent = passed ? gettext("Practice passed. The real routes start now.") : (lead.dataset.again ?? "");
  byId("coach").hidden = !practising;
  for (const step of byId("coach").children) step.classList.remove("done");
}

export function tickStep(step: "look" | "move"): void {
  byId("coach").querySelector(`[data-step="${step}"]`)?.classList.add("done");
}

/** Notes lie over the picture, where they take no room from the instruction, so they go once someone walks. */
export function hideLead(): void {
  byId("lead").hidden = true;
}

export function showSaving(state: Saving): void {
  const badge = byId("saving");
  badge.dataset.state = state;
  // The words change only with the connection, or a screen reader would announce every step.
  const words = state === "offline" ? gettext("Offline: your progress is kept here") : gettext("Saving as you go");
  if (badge.textContent !== words) badge.textContent = words;
}

export function showVerdict(text: string, tone: "good" | "bad" | "" = ""): void {
  Object.assign(byId("verdict"), { textContent: text, className: `verdict ${tone}` });
}

export function showViewStatus(text: string): void {
  byId("view-status").textContent = text;
}

export function halt(title: string, text: string): void {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  byId("halted-title").textContent = title;
  byId("halted-text").textContent = text;
  // The attribute is for a browser that is too old to know dialogs.
  if ("HTMLDialogElement" in window) byId<HTMLDialogElement>("halted").showModal();
  else byId("halted").setAttribute("open", "");
}
