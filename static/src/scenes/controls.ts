/** Small helpers for the scene pages' panels. */
import { byId, element } from "../dom";
import type { Photos } from "./draft";

export function button(label: string, onClick: () => unknown, kind = ""): HTMLButtonElement {
  const made = element("button", { type: "button", class: `small ${kind}` }, label);
  made.onclick = () => void onClick();
  return made;
}

export function counted(count: number, thing: string): string {
  return `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
}

export function onClick(id: string, action: () => unknown): void {
  byId(id).onclick = () => void action();
}

/** `action` gets each valid value when it has been entered. */
export function onEntered(id: string, action: (input: HTMLInputElement) => unknown): void {
  const input = byId<HTMLInputElement>(id);
  input.oninput = () => (input.dataset.typing = "");
  input.onblur = () => delete input.dataset.typing;
  input.onchange = () => {
    delete input.dataset.typing;
    if (input.reportValidity() && (input.type !== "number" || input.value)) void action(input);
  };
}

/** Never over what someone is typing. */
export function fill(id: string, value: string | number): void {
  const input = byId<HTMLInputElement>(id);
  if (!("typing" in input.dataset)) input.value = typeof value === "number" ? `${+value.toFixed(2)}` : value;
}

const keys = new WeakMap<Element, string>();

/** Rebuilds a part only when what it shows has changed, so that nothing is replaced under the pointer or the focus. */
export function rebuild(id: string, shows: unknown, children: () => (Node | string)[]): void {
  const [part, key] = [byId(id), JSON.stringify(shows)];
  if (keys.get(part) === key) return;
  keys.set(part, key);
  part.replaceChildren(...children());
}

export function thumbnail(photos: Photos, name: string): HTMLElement {
  const source = photos[name] && `/panoramas/${photos[name][0]}/preview.webp`;
  return element(
    "span",
    { class: "thumbnail" },
    source ? element("img", { loading: "lazy", alt: "", src: source }) : "",
  );
}
