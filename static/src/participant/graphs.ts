import { fetchWithin, sleep } from "../dom";
import type { Viewpoint } from "../protocol";

const PATIENCE_MS = 20_000;
const RETRY_MS = 1000;

const graphs = new Map<string, Promise<Viewpoint[]>>();

/** A scene's viewpoints. Each scene is fetched once, with as many tries as that takes. */
export function graphAt(url: string): Promise<Viewpoint[]> {
  if (!graphs.has(url)) graphs.set(url, download(url));
  return graphs.get(url)!;
}

async function download(url: string): Promise<Viewpoint[]> {
  for (;;) {
    const graph = await fetchWithin(PATIENCE_MS, url)
      .then((response) => (response.ok ? (response.json() as Promise<Viewpoint[]>) : null))
      .catch(() => null);
    if (graph) return graph;
    await sleep(RETRY_MS);
  }
}
