// How text and figures are shown, in a terminal and on a page alike.

/** Escapes what a display would obey: control characters, and those that reorder text. Lines and tabs stay. */
export function escapeControls(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const WHOLE = new Intl.NumberFormat('en-US');

export function formatNumber(amount: number | bigint): string {
  return WHOLE.format(amount);
}

export function formatCount(amount: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(amount)} ${amount === 1 ? noun : plural}`;
}

export function formatDollars(amount: number): string {
  return `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
}

/** The parts that have anything to say, so that a condition can stand in the list. */
function joinedBy(separator: string) {
  return (...parts: (string | false | 0 | null | undefined)[]): string => parts.filter(Boolean).join(separator);
}

export const joinParagraphs = joinedBy('\n\n');
export const joinLines = joinedBy('\n');
export const joinPhrases = joinedBy(' · ');
