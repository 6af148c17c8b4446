/** The page carries the catalogue of its study's language. Without one, as on researchers' pages, all is English. */
const catalogue = JSON.parse(document.getElementById("catalogue")?.textContent ?? "{}") as Record<string, string>;

/** `message` must be a literal, so that it can be extracted. Values fill placeholders such as `%(number)s`. */
export function gettext(message: string, values: Record<string, string | number> = {}): string {
  return (catalogue[message] ?? message).replace(/%\((\w+)\)s/g, (_, name: string) => String(values[name]));
}
