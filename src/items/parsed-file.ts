/** An item before conversion and validation. If it is an object, its keys are already the schema's field names. */
export interface RawItem {
  line: number;
  value: unknown;
}

export interface ParsedFile {
  items: RawItem[];
  /** In a table every value is text, whereas JSON has its own types. */
  isTable: boolean;
  /** Maps each field name to the heading or key that the file uses for it. */
  headings: Map<string, string>;
}
