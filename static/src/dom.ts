export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found as T;
}

/** Children that are strings become text, never markup. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export function socketUrl(path: string): string {
  return `${location.origin.replace(/^http/, "ws")}${path}`;
}

/** A request whose answer, body included, is given up after this long. */
export function fetchWithin(milliseconds: number, url: string, options: RequestInit = {}): Promise<Response> {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), milliseconds);
  return fetch(url, { ...options, signal: controller.signal });
}

/** Whether keys pressed in this element are someone's typing. */
export function takesText(target: Element): boolean {
  return target.matches("input, textarea, select, [contenteditable]");
}
