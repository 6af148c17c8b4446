/** The pages on which a visit ends. Someone who is turned away may have a place that only site storage knows of. */
import { keptPersonalLink } from "./device";
import { byId } from "./dom";
import { gettext } from "./i18n";

const copy = document.getElementById("copy");
copy?.addEventListener("click", () => {
  getSelection()?.selectAllChildren(byId("code"));
  // Plain HTTP has no clipboard, and there the selection is what helps.
  void navigator.clipboard?.writeText(byId("code").textContent).then(() => (copy.textContent = gettext("Copied")));
});

const { slug, id = "", exit } = byId("exit").dataset;
const known = slug && (await keptPersonalLink(slug, id));
if (known) location.replace(exit === "no_consent" ? `${known}?declined` : known);
else if (exit === "preparing") setTimeout(() => location.reload(), 3000);
