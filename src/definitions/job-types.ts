// The types that flow from a config's jobs to whatever starts one by name.

import type { z } from 'zod';
import type { Job } from './job.js';

type Named<Jobs extends readonly Job[], Name> = Jobs[number] extends infer Each
  ? Each extends Job
    ? Name extends Each['name']
      ? Each
      : never
    : never
  : never;

export type NameOf<Jobs extends readonly Job[]> = Jobs[number]['name'];
export type InputOf<Jobs extends readonly Job[], Name> = z.input<NonNullable<Named<Jobs, Name>['input']>>;
export type OutputOf<Jobs extends readonly Job[], Name> = z.output<NonNullable<Named<Jobs, Name>['output']>>;
