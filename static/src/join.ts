import { decodesPanoramas, deviceLacks, keptPersonalLink } from "./device";
import { byId } from "./dom";
import { gettext } from "./i18n";

const { slug, id = "", incompatible = "" } = byId("join").dataset;

const lacks = deviceLacks() ?? ((await decodesPanoramas()) ? null : "features");
const known = slug && (await keptPersonalLink(slug, id));
if (known) {
  location.replace(known);
} else if (lacks) {
  const exit = new URL(incompatible, location.href);
  exit.searchParams.set("lacks", lacks);
  location.replace(exit);
} else {
  byId("device").textContent = gettext("Your device can run this study.");
  byId("device").classList.add("good");
  byId<HTMLButtonElement>("agree").disabled = false;
}
