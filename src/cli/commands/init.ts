import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { openClient } from '../../client/client.js';
import { locateServices } from '../../services.js';
import { findConfigIn } from '../project.js';
import { confirm, type GlobalOptions, print, printNotice } from '../terminal.js';

const TEMPLATE = new URL('../../../templates/durable-ptc.config.ts', import.meta.url);

export default async function init(options: GlobalOptions): Promise<void> {
  const file = resolve(options.config ?? findConfigIn(process.cwd()) ?? 'durable-ptc.config.ts');
  const project = dirname(file);
  const created = !existsSync(file);
  if (created) {
    mkdirSync(project, { recursive: true });
    copyFileSync(TEMPLATE, file);
  }

  const { endpoints, embedded, release } = await locateServices({ project, jobs: [], notify: printNotice, confirm });
  // Opening a client creates or migrates the journal.
  await openClient({ jobs: [] }, endpoints)
    .then((client) => client.close())
    .finally(release);

  print(options, { config: file, created, embedded: embedded?.directory ?? null }, () =>
    [
      created ? `Wrote ${file}` : `Kept ${file}`,
      `The journal is ready in ${embedded?.directory ?? 'your database'}`,
      ...(created ? ['', 'Next: npx durable-ptc run budget-check'] : []),
    ].join('\n'),
  );
}
