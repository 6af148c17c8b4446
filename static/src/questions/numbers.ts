/** Numbers as people type them: in the digits of any script, and with a point or a comma before the decimals. */
import { gettext } from "../i18n";
import type { Question } from "../protocol";

const UNLIMITED = 1e15;

/** Unicode keeps each script's digits together, from 0 to 9. */
function digitValue(digit: string): string {
  let first = digit.codePointAt(0)!;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
  return String((digit.codePointAt(0)! - first) % 10);
}

/** NaN if it is no number, or if its comma could as well separate thousands. */
export function parseNumber(typed: string): number {
  const text = typed
    .normalize("NFKC")
    .replace(/\p{Nd}/gu, digitValue)
    .replace(/[٫。]/, ".")
    .replace("−", "-");
  const plain = /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/.test(text) && !/[1-9]\d*,\d{3}$/.test(text);
  return plain ? Number(text.replace(",", ".")) : NaN;
}

/** Empty if the question takes this number. */
export function numberFault({ min = -UNLIMITED, max = UNLIMITED, whole }: Question, typed: string): string {
  const number = parseNumber(typed);
  if (Number.isNaN(number)) return gettext("Enter a number in digits, with nothing between the thousands.");
  if (whole && !Number.isInteger(number)) return gettext("Enter a whole number.");
  if (number < min) return gettext("Enter %(number)s or more.", { number: min });
  return number > max ? gettext("Enter %(number)s or less.", { number: max }) : "";
}
