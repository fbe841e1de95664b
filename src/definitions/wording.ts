// How text and figures are shown, in a terminal and on a page alike.

/** Escapes what a display would obey: control characters, and those that reorder text. Lines and tabs stay. */
export function plain(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const WHOLE = new Intl.NumberFormat('en-US');

export function figure(amount: number | bigint): string {
  return WHOLE.format(amount);
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${figure(amount)} ${amount === 1 ? noun : plural}`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
}

/** The parts that have anything to say, so that a condition can stand in the list. */
function joinedBy(separator: string) {
  return (...parts: (string | false | 0 | null | undefined)[]): string => parts.filter(Boolean).join(separator);
}

export const asParagraphs = joinedBy('\n\n');
export const asLines = joinedBy('\n');
export const asPhrases = joinedBy(' · ');
