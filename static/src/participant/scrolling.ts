import { takesText } from "../dom";

const PAGE = 0.75; // of the height, so that a line that was cut is seen whole

/** While text lies below the fold, `more` shows. Page Up and Page Down scroll it wherever the focus is. */
export function signalMoreText(text: HTMLElement, more: HTMLElement): void {
  const turnPage = (pages: number) => text.scrollBy(0, pages * PAGE * text.clientHeight);

  function update(): void {
    const padding = parseFloat(getComputedStyle(text).paddingBottom);
    more.hidden = text.scrollHeight - text.scrollTop - text.clientHeight <= padding;
    text.classList.toggle("scrolled", text.scrollTop > 0);
    text.tabIndex = text.scrollHeight > text.clientHeight ? 0 : -1; // where the arrow keys scroll it
  }

  const sizes = new ResizeObserver(update);
  for (const part of [text, ...text.children]) sizes.observe(part);
  text.addEventListener("scroll", update);
  more.onclick = () => turnPage(1);
  document.addEventListener("keydown", (event) => {
    const [pages, target] = [{ PageDown: 1, PageUp: -1 }[event.key], event.target as Element];
    if (!pages || event.ctrlKey || takesText(target) || target.closest("dialog")) return;
    event.preventDefault();
    turnPage(pages);
  });
}
