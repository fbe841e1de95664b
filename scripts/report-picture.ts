// Regenerates docs/report.png from the payments-audit example: npm run build && npx jiti scripts/report-picture.ts

import { fileURLToPath } from 'node:url';
import { startHarness } from 'durable-ptc/testing';
import { job, script } from '../examples/payments-audit/durable-ptc.config.js';
import { launchChromium } from '../test/report/browser.js';

const harness = await startHarness({ jobs: [job] }, { model: script });
const html = await harness.client
  .run(job.name, {}, { id: 'payments-audit-example' })
  .then(({ id }) => harness.client.reportPage(id))
  .finally(() => harness.close());

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1000, height: 828 } });
await page.setContent(html);
await page.screenshot({ path: fileURLToPath(new URL('../docs/report.png', import.meta.url)) });
await browser.close();
