const MAX_LINES_ABOVE_HEADER = 30;
const MAX_HEADER_CHARACTERS = 100_000;
/** In a tie, the earlier delimiter wins. */
const DELIMITERS = ['\t', ';', ',', '|'];
/** Excel can write a first line such as `sep=;`, which is not a header. */
const SEPARATOR_HINT = /^sep=.$/i;

/** Finds the header, which may be below a title. The line with the highest score wins, or the first in a tie. */
export function findHeader(text: string, scoreHeader: (headings: string[]) => number) {
  let best = { offset: 0, line: 1, delimiter: ',', score: -1 };
  let offset = 0;
  for (const [index, content] of text.split('\n', MAX_LINES_ABOVE_HEADER + 1).entries()) {
    // The delimiter is detected from this line alone, because data rows have commas in their numbers and text.
    const delimiter = detectDelimiter(content.slice(0, MAX_HEADER_CHARACTERS));
    const headings = splitFirstRow(text.slice(offset, offset + MAX_HEADER_CHARACTERS), delimiter);
    const score =
      headings.some((heading) => heading.trim()) && !SEPARATOR_HINT.test(content) ? scoreHeader(headings) : -1;
    if (score > best.score) best = { offset, line: index + 1, delimiter, score };
    offset += content.length + 1;
  }
  return best;
}

/** Returns the delimiter that splits the line into the most cells. csv-parse's detection throws on accented text. */
function detectDelimiter(line: string): string {
  const counts = DELIMITERS.map((delimiter) => splitFirstRow(line, delimiter).length);
  return DELIMITERS[counts.indexOf(Math.max(2, ...counts))] ?? ',';
}

/** Unlike csv-parse, this never throws, because the row may be a title, or the delimiter may be a wrong guess. */
function splitFirstRow(text: string, delimiter: string): string[] {
  // A quote closes a cell only before a delimiter or the end of the row. An unclosed cell runs to the end of the text.
  const quotedCell = String.raw`"((?:[^"]|""|"(?!"))*?)"(?:\s*?(?=[${delimiter}\n])|$)`;
  const cellPattern = new RegExp(`(?:${quotedCell}|"(.*)|([^${delimiter}\n]*))([${delimiter}]?)`, 'gs');
  const cells: string[] = [];
  for (const [, quoted, unclosed, plain = '', nextDelimiter] of text.replace(/^\uFEFF/, '').matchAll(cellPattern)) {
    cells.push(quoted?.replaceAll('""', '"') ?? unclosed ?? plain);
    if (!nextDelimiter) break;
  }
  return cells;
}
