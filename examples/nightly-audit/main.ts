// Creates the schedule and backfills three nights. Daylight saving time starts on the second night.

import { runWithWorker } from '../run-with-worker.js';
import config from './durable-ptc.config.js';

await runWithWorker(config, async (client) => {
  await client.schedules.sync();
  for (const { job, next } of await client.schedules.list()) console.log(`${job} fires next at ${next[0]}`);

  for (const id of await client.schedules.backfill('nightly-audit', { from: '2026-03-28', to: '2026-03-30' })) {
    const { status, error } = await client.waitForBatch(id);
    console.log(`\n${id}: ${error ?? status}`);
    for await (const item of client.results(id)) {
      console.log(`  ${JSON.stringify(item.input)}  ${item.error ?? JSON.stringify(item.output)}`);
    }
    if (status !== 'completed') process.exitCode = 3;
  }
});
