import { byId } from "../dom";

/** Rows of a formset that are added and removed, buttons that ask first, and fields that belong to one platform. */
export function enhanceForms(): void {
  document.addEventListener("click", (event) => {
    const button = (event.target as Element).closest("button");
    if (!button) return;
    const { addRow, confirm: question } = button.dataset;
    if (question && !confirm(question)) event.preventDefault();
    if (addRow) {
      const total = byId<HTMLInputElement>(`id_${addRow}-TOTAL_FORMS`);
      byId(addRow).insertAdjacentHTML(
        "beforeend",
        byId(`${addRow}-new`).innerHTML.replaceAll("__prefix__", total.value),
      );
      byId(addRow).lastElementChild?.querySelector("input")?.focus();
      total.value = String(Number(total.value) + 1);
    }
    if ("removeRow" in button.dataset) {
      (button.previousElementSibling as HTMLInputElement).value = "on";
      button.parentElement!.hidden = true;
    }
  });

  const platform = document.querySelector<HTMLSelectElement>("#id_recruitment-platform");
  if (!platform) return;
  const showOwnFields = () => {
    for (const field of document.querySelectorAll<HTMLElement>("[data-platforms]")) {
      field.hidden = !field.dataset.platforms?.split(" ").includes(platform.value);
      for (const input of field.querySelectorAll("input")) input.disabled = field.hidden;
    }
  };
  platform.addEventListener("change", showOwnFields);
  showOwnFields();
}
