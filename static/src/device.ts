/** What this browser lacks, if anything. */
export function deviceLacks(): "webgl" | "cookies" | null {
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

/** Where the browser keeps its personal link, so that a bare study link finds it again after cookies are cleared. */
export function personalLinkKey(slug: string): string {
  return `navstudy.link.${slug}`;
}
