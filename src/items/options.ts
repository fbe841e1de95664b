/** Options for a file whose dates, numbers or encoding are ambiguous. */
export interface ItemOptions {
  /** Whether 01/02/2024 is 1 February (`dmy`) or 2 January (`mdy`). */
  dateOrder?: 'dmy' | 'mdy';
  /** The decimal mark: `.` reads 1.234 as a decimal fraction, and `,` reads it as 1234. */
  decimal?: '.' | ',';
  /** The encoding of a file that is not in UTF-8, UTF-16 or Windows-1252. */
  encoding?: string;
}
