/** Small behaviours of server-rendered pages, switched on by data attributes. */
import { byId } from "./dom";
import { keepDrafts } from "./researcher/drafts";
import { enhanceForms } from "./researcher/forms";
import { fetchReadyFile, followJobs, followMonitor } from "./researcher/live";
import { actOnce } from "./researcher/once";
import { countTicks, narrowChoices } from "./researcher/ticks";

document.addEventListener("click", (event) => {
  const button = (event.target as Element).closest<HTMLElement>("[data-copy]");
  if (!button?.dataset.copy) return;
  const source = byId(button.dataset.copy);
  getSelection()?.selectAllChildren(source);
  // Plain HTTP has no clipboard, and there the selection is what helps.
  void navigator.clipboard?.writeText(source.textContent ?? "").then(() => (button.textContent = "Copied"));
});

if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 3000);
actOnce();
enhanceForms();
countTicks();
narrowChoices();
document.addEventListener("DOMContentLoaded", keepDrafts); // after the page's own script has filled in its fields
void followJobs().then(fetchReadyFile);
document.querySelectorAll<HTMLElement>("[data-socket]").forEach(followMonitor);
