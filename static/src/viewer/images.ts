import { fetchWithin, sleep } from "../dom";

const KEPT = 400; // encoded files, about 20 KB each
const BACKGROUND_REQUESTS = 5; // one less than a browser's connections to a host, so that a move never queues
const TIMEOUT_MS = 20_000;

const files = new Map<string, Promise<Blob>>(); // by their addresses, for all the views on a page

export interface Wish {
  url: string;
  /** Called when its turn comes, or at once if the file is already here or on its way. */
  onTurn?: () => void;
}

/** Downloads images in order of need, and keeps the latest ones encoded. */
export class Images {
  private wishes: Wish[] = [];
  private busy = 0;

  /** Fetch now. A failure is forgotten, so asking again tries again. */
  file(url: string): Promise<Blob> {
    const file = files.get(url) ?? this.download(url);
    files.delete(url);
    files.set(url, file);
    if (files.size > KEPT) files.delete(files.keys().next().value!);
    return file;
  }

  /** Tries until it has the picture, or gives null once it is no longer wanted. */
  async bitmap(url: string, wanted: () => boolean, onFailure = () => {}): Promise<ImageBitmap | null> {
    for (let failures = 0; wanted(); failures++) {
      try {
        const bitmap = await createImageBitmap(await this.file(url));
        if (wanted()) return bitmap;
        bitmap.close();
      } catch {
        files.delete(url);
        if (wanted()) onFailure();
        await sleep(Math.min(300 * 2 ** failures, 3000));
      }
    }
    return null;
  }

  /** Fetch these, first to last, when nothing more urgent is under way. Replaces the earlier wishes. */
  queue(wishes: Wish[]): void {
    this.wishes = wishes.filter(({ url }) => !files.has(url));
    for (const { url, onTurn } of wishes) if (files.has(url)) onTurn?.();
    this.pump();
  }

  private pump(): void {
    while (this.busy < BACKGROUND_REQUESTS && this.wishes.length) {
      const { url, onTurn } = this.wishes.shift()!;
      void this.file(url);
      onTurn?.();
    }
  }

  private download(url: string): Promise<Blob> {
    this.busy++;
    const file = fetchWithin(TIMEOUT_MS, url).then(async (response) => {
      if (response.ok) return response.blob();
      // Cookies were cleared while walking. The personal link sets them again.
      if (response.status === 403) await fetch(location.href, { method: "HEAD" });
      throw new Error(`${url} answered ${response.status}`);
    });
    void file
      .catch(() => files.delete(url))
      .finally(() => {
        this.busy--;
        this.pump();
      });
    return file;
  }
}
