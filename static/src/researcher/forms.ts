import { byId } from "../dom";

/** Adds an empty row to the formset with this prefix. */
export function addRow(prefix: string): Element {
  const total = byId<HTMLInputElement>(`id_${prefix}-TOTAL_FORMS`);
  byId(prefix).insertAdjacentHTML("beforeend", byId(`${prefix}-new`).innerHTML.replaceAll("__prefix__", total.value));
  total.value = String(Number(total.value) + 1);
  return byId(prefix).lastElementChild!;
}

/** Fills a row with each of the shipped questions that the form does not have yet. */
function addShippedQuestions(prefix: string): void {
  type Value = string | number | boolean | string[];
  const names = document.querySelectorAll<HTMLInputElement>(":is(#before, #after) > :not([hidden]) [name$='-id']");
  const present = [...names].map(({ value }) => value.trim());
  for (const question of JSON.parse(byId("shipped-questions").textContent) as Record<string, Value>[]) {
    if (present.includes(String(question.id))) continue;
    const row = addRow(prefix);
    for (const [key, value] of Object.entries<Value>({ ...question, optional: question.required === false })) {
      const field = row.querySelector<HTMLInputElement>(`[name$="-${key}"]`);
      if (field)
        Object.assign(field, typeof value === "boolean" ? { checked: value } : { value: [value].flat().join("\n") });
    }
  }
}

/** Rows of a formset that are added and removed, buttons that ask first, and fields that belong to one platform. */
export function enhanceForms(): void {
  document.addEventListener("click", (event) => {
    const button = (event.target as Element).closest("button");
    if (!button) return;
    const { addRow: rows, addQuestions, confirm: question } = button.dataset;
    if (question && !confirm(question)) event.preventDefault();
    if (rows) addRow(rows).querySelector("input")?.focus();
    if (addQuestions) addShippedQuestions(addQuestions);
    if ("removeRow" in button.dataset) {
      (button.previousElementSibling as HTMLInputElement).value = "on";
      button.parentElement!.hidden = true;
    }
    if (rows || addQuestions || "removeRow" in button.dataset) button.form?.dispatchEvent(new Event("input"));
  });
  document.querySelector<HTMLElement>("form [aria-invalid=true]:not([hidden] *)")?.focus();

  const platform = document.querySelector<HTMLSelectElement>("#id_recruitment-platform");
  if (!platform) return;
  const fixed = new Set(document.querySelectorAll("[data-platforms] input:disabled"));
  const showOwnFields = () => {
    for (const field of document.querySelectorAll<HTMLElement>("[data-platforms]")) {
      field.hidden = !field.dataset.platforms?.split(" ").includes(platform.value);
      for (const input of field.querySelectorAll("input")) input.disabled = field.hidden || fixed.has(input);
    }
  };
  platform.addEventListener("change", showOwnFields);
  showOwnFields();
}
