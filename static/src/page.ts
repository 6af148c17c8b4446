/** Small behaviours of server-rendered pages, switched on by data attributes. */
import { byId, sleep } from "./dom";

document.addEventListener("click", (event) => {
  const button = (event.target as Element).closest<HTMLElement>("[data-copy]");
  if (!button?.dataset.copy) return;
  const source = byId(button.dataset.copy);
  getSelection()?.selectAllChildren(source);
  // Plain HTTP has no clipboard, and there the selection is what helps.
  void navigator.clipboard?.writeText(source.textContent ?? "").then(() => (button.textContent = "Copied"));
});

/** While a job is shown as pending, keep the parts marked data-live as the server has them. */
while (document.querySelector("[data-pending]")) {
  await sleep(1000);
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) continue;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const now = fresh.getElementById(part.id);
    if (now && now.innerHTML !== part.innerHTML) part.replaceWith(now);
  }
}
