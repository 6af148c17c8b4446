/**
 * Nothing typed is lost. A form with an id and `data-keep` is copied to this browser's storage as it changes, and is
 * filled in again when its page is next opened: after Back, a link, a reload, a crash or an expired sign-in.
 *
 * A script that keeps its own state in a hidden field dispatches a bubbling "input" event when it changes the field,
 * and reads the field again on the form's "restored" event.
 */
import { byId, element } from "../dom";
import { cookie } from "./cookies";
import { addRow } from "./forms";

type Field = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
type Values = Record<string, string | boolean | string[]>;

const PREFIX = "draft ";
const KEPT_FOR = 14 * 24 * 3600 * 1000;

export function keepDrafts(): void {
  const page = document.querySelector<HTMLElement>("main[data-user]")?.dataset;
  if (!page) return;
  try {
    forgetSavedAndOld();
  } catch {
    return; // storage is blocked
  }
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-keep]")) {
    keep(form, `${PREFIX}${page.user} ${location.pathname}${location.search} ${form.id}`, "posted" in page);
  }
}

function keep(form: HTMLFormElement, key: string, posted: boolean): void {
  // After a refused save the page shows what was typed, which is still unsaved.
  const saved = posted ? null : JSON.stringify(read(form));
  const store = () => {
    const values = read(form);
    if (JSON.stringify(values) === saved) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify({ at: Date.now(), values }));
  };
  const draft = localStorage.getItem(key);
  if (draft && !posted) {
    write(form, (JSON.parse(draft) as { values: Values }).values);
    if (JSON.stringify(read(form)) !== saved) form.prepend(restoredNote(key));
  }
  store();
  form.addEventListener("input", store);
  form.addEventListener("change", store);

  // The server answers a successful save with this receipt in a cookie: see navstudy/web/sessions.py.
  const receipt = element("input", { type: "hidden", name: "draft", value: key });
  form.append(receipt);
}

function forgetSavedAndOld(): void {
  const saved = cookie("saved_draft");
  if (saved) localStorage.removeItem(saved);
  document.cookie = "saved_draft=; max-age=0; path=/";
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) {
    const { at } = JSON.parse(localStorage.getItem(key)!) as { at: number };
    if (at < Date.now() - KEPT_FOR) localStorage.removeItem(key);
  }
}

function restoredNote(key: string): HTMLElement {
  const discard = element("button", { type: "button", class: "small" }, "Discard them");
  discard.onclick = () => {
    localStorage.removeItem(key);
    location.reload();
  };
  return element("p", { class: "note actions", role: "status" }, "Your unsaved changes are back in the form.", discard);
}

function fields(form: HTMLFormElement): Field[] {
  const all = [...form.querySelectorAll<Field>("input[name], select[name], textarea[name]")];
  return all.filter(
    ({ name, type }) => !["csrfmiddlewaretoken", "draft"].includes(name) && !["password", "file"].includes(type),
  );
}

function isTickable(field: Field): field is HTMLInputElement {
  return field.type === "checkbox" || field.type === "radio";
}

function nameOf(field: Field): string {
  return isTickable(field) ? `${field.name}=${field.value}` : field.name;
}

function read(form: HTMLFormElement): Values {
  const valueOf = (field: Field) => {
    if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map((option) => option.value);
    return isTickable(field) ? field.checked : field.value;
  };
  return Object.fromEntries(fields(form).map((field) => [nameOf(field), valueOf(field)]));
}

function write(form: HTMLFormElement, values: Values): void {
  for (const total of form.querySelectorAll<HTMLInputElement>("[name$='-TOTAL_FORMS']")) {
    const name = total.name.replace("-TOTAL_FORMS", "");
    const wanted = Number(values[total.name] ?? total.value);
    while (Number(total.value) < wanted) addRow(name);
    for (const row of [...byId(name).children].slice(wanted)) row.remove();
  }
  for (const field of fields(form)) {
    const value = values[nameOf(field)];
    if (value === undefined) continue;
    if (field instanceof HTMLSelectElement) {
      for (const option of field.options) option.selected = (value as string[]).includes(option.value);
    } else if (isTickable(field)) field.checked = value as boolean;
    else field.value = value as string;
    if (field.name.endsWith("-DELETE")) field.parentElement!.hidden = Boolean(value);
  }
  for (const field of fields(form)) field.dispatchEvent(new Event("change", { bubbles: true }));
  form.dispatchEvent(new Event("restored"));
}
