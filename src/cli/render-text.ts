// Renders text from a user, a tool or Claude so that it cannot be mistaken for the command's own output.

import { toUnicodeEscapes } from '../base/format.js';
import type { WaitingCall } from '../definitions/run.js';

export function shellQuote(text: string): string {
  return /^\w[\w./:@#+-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Escapes line breaks and tabs. Other control characters are escaped when the text is printed. */
export function toOneLine(text: string): string {
  return text.replace(/[\n\t]/g, toUnicodeEscapes);
}

export function renderCall({ call, tool, input }: Pick<WaitingCall, 'call' | 'tool' | 'input'>): string {
  return `${call}  ${tool} ${JSON.stringify(input)}`;
}
