/** A button with data-ticked asks first, with the number of ticked boxes in its form in place of {count}. */
export function countTicks(): void {
  for (const button of document.querySelectorAll<HTMLButtonElement>("button[data-ticked]")) {
    const form = button.form!;
    const update = () => {
      const count = form.querySelectorAll("input:checked").length;
      const amount = (count * Number(form.dataset.cents ?? 0)) / 100;
      button.disabled = count === 0;
      button.querySelector("span")!.textContent = String(count);
      if (button.dataset.ticked) {
        button.dataset.confirm = button.dataset.ticked
          .replace("{count}", String(count))
          .replace("{amount}", amount.toFixed(2));
      }
    };
    form.addEventListener("change", update);
    addEventListener("pageshow", update);
    update();
  }
}

/** A search box with data-narrows hides the unticked choices of that list which do not match it. */
export function narrowChoices(): void {
  for (const box of document.querySelectorAll<HTMLInputElement>("input[data-narrows]")) {
    box.addEventListener("input", () => {
      for (const label of document.querySelectorAll<HTMLElement>(`#${box.dataset.narrows} label`)) {
        const matches = label.textContent.toLowerCase().includes(box.value.trim().toLowerCase());
        label.hidden = !matches && !label.querySelector("input")!.checked;
      }
    });
    box.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  }
}
