/** Options for a file whose dates, numbers or encoding are ambiguous. */
export interface ItemOptions {
  /** Whether 01/02/2024 is 1 February (`dmy`) or 2 January (`mdy`). */
  dateOrder?: 'dmy' | 'mdy';
  /** The decimal mark: whether 1.234 is a little over one (`.`) or over a thousand (`,`). */
  decimal?: '.' | ',';
  /** The encoding of a file that is not in UTF-8, UTF-16 or Windows-1252. */
  encoding?: string;
}
