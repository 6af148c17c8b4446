/** The page carries the catalogue of its study's language. Without one, as on researchers' pages, all is English. */
const catalogue = JSON.parse(document.getElementById("catalogue")?.textContent ?? "{}") as Record<string, string>;

/** Only the language and the region, since Intl refuses some other codes that a lab's own language may have. */
const locale = /^[a-z]{2,3}\b(-[a-z]{2}\b)?/i.exec(document.documentElement.lang)?.[0] ?? "en";

/** With the decimal mark of the page's language, and in the digits that the translations use. */
export function numeral(number: number, places?: number): string {
  const digits = { minimumFractionDigits: places, maximumFractionDigits: places ?? 20 };
  return number.toLocaleString([locale, "en"], { ...digits, useGrouping: false, numberingSystem: "latn" });
}

/** `message` must be a literal, so that it can be extracted. Values fill placeholders such as `%(number)s`. */
export function gettext(message: string, values: Record<string, string | number> = {}): string {
  return (catalogue[message] ?? message).replace(/%\((\w+)\)s/g, (_, name: string) => {
    const value = values[name];
    return typeof value === "number" ? numeral(value) : String(value);
  });
}
