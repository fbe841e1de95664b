// Formats text and numbers for display, both in the terminal and on the report page.

/** Escapes control characters, except newlines and tabs, and the characters that change the direction of text. */
export function escapeControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, toUnicodeEscapes);
}

export function toUnicodeEscapes(text: string): string {
  return text.replace(/./gs, (codeUnit) => `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const formatNumber: (amount: number | bigint) => string = new Intl.NumberFormat('en-US').format;

export function formatCount(amount: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(amount)} ${amount === 1 ? noun : plural}`;
}

export function formatDollars(amount: number): string {
  return `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
}

/** Returns a function that joins its arguments. It skips falsy ones, so a caller can pass `condition && text`. */
function createJoiner(separator: string) {
  return (...parts: (string | false | 0 | null | undefined)[]): string => parts.filter(Boolean).join(separator);
}

export const joinParagraphs = createJoiner('\n\n');
export const joinLines = createJoiner('\n');
export const joinPhrases = createJoiner(' · ');
