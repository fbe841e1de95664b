/** An item as the file has it. An object's keys are already the names of the schema's fields. */
export interface Entry {
  line: number;
  value: unknown;
}

export interface Source {
  entries: Entry[];
  /** Whether every value is the text of a cell. JSON has types of its own. */
  tabular: boolean;
  /** What the file calls each field. */
  columns: Map<string, string>;
}
