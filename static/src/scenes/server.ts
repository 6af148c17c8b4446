import { fetchWithin } from "../dom";
import { cookie } from "../researcher/cookies";

const TIMEOUT_MS = 120_000;

/** The server has answered, and sending the same again would not help. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** The scene's own address, which its other addresses begin with. */
export const ROOT = /^\/scenes\/\d+\//.exec(location.pathname)![0];

/** With a body it is a POST. Any error but a Refusal is worth trying again, and its message says what is wrong. */
export async function ask<T>(path: string, body?: Blob | object): Promise<T> {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const headers = { "X-CSRFToken": cookie("csrftoken") ?? "", "Content-Type": "application/octet-stream" };
  const options = body ? { method: "POST", body: content, headers } : {};
  const response = await fetchWithin(TIMEOUT_MS, ROOT + path, options).catch(() => null);
  if (!response || response.status >= 500) throw new Error("The server cannot be reached.");
  if (response.redirected) throw new Error("You are signed out. Sign in again in another tab.");
  if (!response.headers.get("Content-Type")?.includes("json")) {
    const gone = response.status === 404 ? "This scene no longer exists." : "You may not change this scene.";
    throw new Refusal(response.status === 413 ? "The server's proxy refuses pieces of 8 MB." : gone, response.status);
  }
  const answer = (await response.json()) as T & { error?: string };
  if (!response.ok) throw new Refusal(answer.error ?? "", response.status);
  return answer;
}

/** This browser's copy of what the server does not have yet. */
export class Backup<T> {
  private readonly key: string;

  constructor(what: string) {
    this.key = `scene ${document.querySelector<HTMLElement>("main")?.dataset.user} ${ROOT} ${what}`;
  }

  read(): T | null {
    try {
      return JSON.parse(localStorage.getItem(this.key) ?? "null") as T | null;
    } catch {
      return null; // storage is blocked
    }
  }

  /** False if storage is full or blocked. */
  write(value: T | null): boolean {
    try {
      if (value) localStorage.setItem(this.key, JSON.stringify(value));
      else localStorage.removeItem(this.key);
      return true;
    } catch {
      return false;
    }
  }
}
