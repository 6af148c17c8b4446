import { byId, sleep, socketUrl } from "../dom";

/** While a job is shown as pending, keep the parts marked data-live as the server has them. */
export async function followJobs(): Promise<void> {
  // Each rendering masks the CSRF token anew, which is no reason to replace what someone may be using.
  const content = (part: Element) => part.innerHTML.replace(/csrfmiddlewaretoken" value="\w+/g, "");
  // A button that is replaced between the press and the release is never clicked.
  let pressed = false;
  addEventListener("pointerdown", () => (pressed = true));
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressed = false));
  while (document.querySelector("[data-pending]")) {
    await sleep(1000);
    const response = await fetch(location.href).catch(() => null);
    if (!response?.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const now = fresh.getElementById(part.id);
      if (!now || pressed || content(now) === content(part)) continue;
      const focused = [...part.querySelectorAll("button, a")].indexOf(document.activeElement!);
      part.replaceWith(now);
      now.querySelectorAll<HTMLElement>("button, a")[focused]?.focus();
    }
  }
}

/** Starts the download that a job has made, but not again on a reload or Back. */
export function fetchReadyFile(): void {
  const link = document.querySelector<HTMLAnchorElement>("a[data-fetch]");
  if (!link || history.state === link.href) return;
  history.replaceState(link.href, "");
  link.click();
}

/** The server pushes the monitor whole, so after any gap the first message catches up. */
export function followMonitor(monitor: HTMLElement): void {
  const socket = new WebSocket(socketUrl(monitor.dataset.socket ?? ""));
  socket.onmessage = (event: MessageEvent<string>) => {
    byId("stale").hidden = true;
    monitor.innerHTML = event.data;
  };
  socket.onclose = () => {
    byId("stale").hidden = false;
    setTimeout(() => followMonitor(monitor), 2000);
  };
}
