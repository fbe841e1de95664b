/** Splits a regular expression into escapes, character classes, the openings of groups, quantifiers and characters. */
const TOKEN =
  /\\[pPu]\{.*?\}|\\u.{4}|\\x..|\\.|\[(?:\\.|[^\]\\])*\]|\(\?(?:<?[=!]|:|<\w+>)|(?:\{\d+,?\d*\}|[*+?])\??|./gsu;
const QUANTIFIER = /^(?:[*+?]|\{(\d+)(,?)(\d*)\})/;
const ZERO_WIDTH = ['^', '$', '\\b', '\\B'];
const CHARACTERS = [...'0aA123456789', ...Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index))];

/**
 * Returns short text that matches a regular expression. The first alternative is always chosen. Each quantifier gets
 * its minimum count plus `extra`, up to its maximum. Lookarounds and backreferences are ignored.
 */
export function createMatchingText(pattern: string, extra = 0): string {
  const tokens: string[] = pattern.match(TOKEN) ?? [];

  function readGroup(): string {
    const parts: string[] = [];
    let firstAlternative: string | undefined;
    for (let token = tokens.shift(); token !== undefined && token !== ')'; token = tokens.shift()) {
      if (token === '|') firstAlternative ??= parts.join('');
      else if (QUANTIFIER.test(token)) parts.push((parts.pop() ?? '').repeat(countRepeats(token, extra)));
      else if (token.startsWith('(')) {
        const text = readGroup();
        parts.push(/[=!]$/.test(token) ? '' : text);
      } else parts.push(findCharacter(token));
    }
    return firstAlternative ?? parts.join('');
  }
  return readGroup();
}

function countRepeats(quantifier: string, extra: number): number {
  const [text, min, comma, max] = QUANTIFIER.exec(quantifier) ?? [];
  if (text === '?') return 0;
  if (min === undefined) return (text === '+' ? 1 : 0) + extra;
  return comma ? Math.min(Number(min) + extra, Number(max || Number.POSITIVE_INFINITY)) : Number(min);
}

function findCharacter(token: string): string {
  if (ZERO_WIDTH.includes(token)) return '';
  if (!/^[[\\.]/.test(token)) return token;
  const matcher = new RegExp(token, /\\[pPu]\{/.test(token) ? 'u' : '');
  return CHARACTERS.find((character) => matcher.test(character)) ?? '';
}
