/** Small behaviours of server-rendered pages, switched on by data attributes. */
import { byId } from "./dom";
import { enhanceForms } from "./researcher/forms";
import { followJobs, followMonitor } from "./researcher/live";

document.addEventListener("click", (event) => {
  const button = (event.target as Element).closest<HTMLElement>("[data-copy]");
  if (!button?.dataset.copy) return;
  const source = byId(button.dataset.copy);
  getSelection()?.selectAllChildren(source);
  // Plain HTTP has no clipboard, and there the selection is what helps.
  void navigator.clipboard?.writeText(source.textContent ?? "").then(() => (button.textContent = "Copied"));
});

if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 3000);
enhanceForms();
void followJobs();
document.querySelectorAll<HTMLElement>("[data-socket]").forEach(followMonitor);
