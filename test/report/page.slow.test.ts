import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { testHarness } from '../support/harness.js';
import { anyOutput, createRefundJob, model, refund, submit } from '../support/refund-job.js';
import { CHROMIUM, launchChromium } from './browser.js';

if (!CHROMIUM) console.warn("There is no `chromium` on the PATH, so the report's page is not tested in a browser.");

describe.skipIf(!CHROMIUM)('in Chromium', () => {
  let browser;
  let folder;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'durable-ptc-page-'));
    browser = await launchChromium();
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  /** Opens the page from a file. The test fails if the page loads anything or violates its Content Security Policy. */
  async function openPage(html) {
    const url = pathToFileURL(join(folder, 'report.html'));
    writeFileSync(url, html);
    const page = await browser.newPage({ offline: true });
    const violations: string[] = [];
    page.on('console', (message) => violations.push(message.text()));
    page.on('request', (request) => request.url() !== url.href && violations.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(violations).toEqual([]);
    });
    await page.goto(url.href);
    return page;
  }

  const readTableUnder = (page, heading) =>
    page
      .locator(`h3:has-text("${heading}") + div tr`)
      .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

  test('output of any shape is rendered, all data is escaped, and a file downloads unchanged', async () => {
    const markup = `</td></pre><img src=x><script>document.title = "ran"</script>"'&amp;`;
    const content = Buffer.alloc(3_000_000, 'ab\0\xff');
    const files = { [`${markup}.html`]: content };
    const script = (conversation) => [{ ...model(conversation)[0], files }, { text: markup }];
    const { client } = await testHarness({ jobs: [createRefundJob({ output: anyOutput }).job] }, { model: script });
    const output = {
      paidTwice: [
        { invoice_id: 10042, amount: 1234567.5, total: '110000.00', code: '007', urgent: true, by: { name: markup } },
        { invoice_id: 10043, amount: 0.125, total: '-5.10', code: '1200.10', [markup]: ['a\u202eb', 'c'] },
      ],
      byTeam: { sales: { count: 12000 }, legal: { count: 3 } },
      grid: [[1, 'x']],
      mixed: [1, { a: null }],
      empty: [],
    };
    const code = [`print(${JSON.stringify(markup)})`, refund(markup, 5000), submit(output)].join('\n');
    const { id } = await client.run('job', { code }, { until: 'waiting', id: `<b>"${Math.random()}` });
    await client.approve(id, { by: markup, reason: markup });
    await client.wait(id);
    const page = await openPage(await client.reportPage(id));

    const sections = ['Completed', 'Findings', 'Coverage', 'Timeline', 'Code and output', 'Effects', 'Tokens and cost'];
    expect(await page.locator('h2').allInnerTexts()).toEqual(sections);
    expect(await readTableUnder(page, 'Paid twice')).toEqual([
      ['Invoice id', 'Amount', 'Total', 'Code', 'Urgent', 'By', expect.stringContaining('<img src=x>')],
      ['10042', '1,234,567.50', '110,000.00', '007', 'Yes', `Name ${markup}`, '–'],
      ['10043', '0.125', '-5.10', '1200.10', '–', '–', 'a\\u202ebc'],
    ]);
    expect(await readTableUnder(page, 'By team')).toEqual([
      ['Name', 'Count'],
      ['sales', '12,000'],
      ['legal', '3'],
    ]);
    expect(await readTableUnder(page, 'Grid')).toEqual([
      ['Column 1', 'Column 2'],
      ['1', 'x'],
    ]);
    expect(await readTableUnder(page, 'Mixed')).toEqual([['Mixed'], ['1'], ['A –']]);
    expect(await page.locator('#effects').innerText()).toContain(`Approved by ${markup}`);
    expect(await page.locator('pre').first().textContent()).toBe(code.replace('\u202e', '\\u202e'));
    expect(await page.locator('img, script, b').count()).toBe(0);
    expect(await page.title()).toBe(`Job: ${id}`);
    // The Content Security Policy allows the page's own style sheet.
    expect(await page.locator('.verdict').evaluate((box) => getComputedStyle(box).borderLeftWidth)).toBe('5px');

    const [download] = await Promise.all([page.waitForEvent('download'), page.click('a[download]')]);
    expect(readFileSync(await download.path()).equals(content)).toBe(true);
  });

  test('a large run collapses most rows on screen, and prints every finding', async () => {
    const { client } = await testHarness(
      { jobs: [createRefundJob({ output: anyOutput, execution: 'local' }).job] },
      { model },
    );
    const code = `import asyncio
await asyncio.gather(*[look_up({"invoice": str(n)}) for n in range(1100)])
for n in range(20): await look_up({"invoice": "a"})
await submit_result({"late": [{"invoice": f"late-{n}"} for n in range(1100)]})`;
    const { id } = await client.run('job', { code });
    const page = await openPage(await client.reportPage(id));
    // Returns the number of visible rows and the total number of rows.
    const countRows = (section) =>
      page
        .locator(`#${section} tbody tr`)
        .evaluateAll((all) => [all.filter((row) => row.checkVisibility()).length, all.length]);

    expect(await countRows('findings')).toEqual([25, 1100]);
    expect(await countRows('coverage')).toEqual([2, 2 + 1121]);
    expect(await page.locator('#timeline').innerText()).toContain('1,121 calls in 22 pauses');
    await page.getByText('Rows 1,026 to 1,100').click();
    expect(await countRows('findings')).toEqual([100, 1100]);

    await page.emulateMedia({ media: 'print' });
    expect(await countRows('findings')).toEqual([1100, 1100]);
    expect(await countRows('coverage')).toEqual([2, 2 + 1121]);
  });
});
