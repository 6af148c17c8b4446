import { deviceLacks, personalLinkKey } from "./device";
import { byId } from "./dom";

const page = byId("join").dataset;

async function isLive(link: string): Promise<boolean> {
  return fetch(link, { method: "HEAD" }).then(
    (response) => response.ok,
    () => false,
  );
}

const lacks = deviceLacks();
const known = !lacks && "anonymous" in page ? localStorage.getItem(personalLinkKey(page.slug ?? "")) : null;
if (lacks) {
  location.replace(`${page.incompatible}?lacks=${lacks}`);
} else if (known && (await isLive(known))) {
  location.replace(known);
} else {
  byId("device").textContent = "Your device can run this study.";
  byId("device").classList.add("good");
  byId<HTMLButtonElement>("agree").disabled = false;
}
