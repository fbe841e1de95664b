import type { z } from 'zod';
import type { Job } from './job.js';

/** Selects the job called `Name` from a union of jobs. */
type JobNamed<Union, Name> = Union extends Job ? (Name extends Union['name'] ? Union : never) : never;

/** The names of a config's jobs. */
export type NameOf<Jobs extends readonly Job[]> = Jobs[number]['name'];
/** The input that the named job accepts. */
export type InputOf<Jobs extends readonly Job[], Name> = z.input<NonNullable<JobNamed<Jobs[number], Name>['input']>>;
/** The output that the named job produces. */
export type OutputOf<Jobs extends readonly Job[], Name> = z.output<NonNullable<JobNamed<Jobs[number], Name>['output']>>;
