import { fetchWithin } from "./dom";

const PATIENCE_MS = 10_000;
const ONE_PIXEL_WEBP = "UklGRiIAAABXRUJQVlA4IBYAAAAwAQCdASoBAAEADsD+JaQAA3AAAAAA";

/** The newest features that participants' pages use. A browser that has these has the older ones too. */
function isRecent(): boolean {
  const globals = ["HTMLDialogElement", "createImageBitmap", "ResizeObserver", "WebSocket", "AbortController"];
  return globals.every((name) => name in window) && "at" in Array.prototype && CSS.supports("translate", "1px");
}

/** What this browser lacks, if anything. */
export function deviceLacks(): "features" | "webgl" | "cookies" | null {
  if (!isRecent()) return "features";
  try {
    document.cookie = "probe=1; SameSite=Lax; path=/; max-age=10";
    if (!document.cookie.includes("probe=1")) return "cookies";
    localStorage.setItem("probe", "1");
    localStorage.removeItem("probe");
  } catch {
    return "cookies";
  }
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context ? null : "webgl";
}

/** Safari reads WebP only where the operating system does, whatever its own version. */
export function decodesPanoramas(): Promise<boolean> {
  const bytes = Uint8Array.from(atob(ONE_PIXEL_WEBP), (character) => character.charCodeAt(0));
  return createImageBitmap(new Blob([bytes], { type: "image/webp" })).then(
    () => true,
    () => false,
  );
}

function personalLinkKey(slug: string, id: string): string {
  return `navstudy.link.${slug}${id && `.${id}`}`;
}

/** Keep this page's address, so that the study's link, bare or with this id, finds it after cookies are cleared. */
export function keepPersonalLink(slug: string, id: string): void {
  for (const known of ["", id]) localStorage.setItem(personalLinkKey(slug, known), location.pathname);
}

/** The personal link that this browser kept, if its record still exists. */
export async function keptPersonalLink(slug: string, id: string): Promise<string | null> {
  try {
    const link = localStorage.getItem(personalLinkKey(slug, id));
    return link && (await fetchWithin(PATIENCE_MS, link, { method: "HEAD" })).ok ? link : null;
  } catch {
    return null;
  }
}
