import { setTimeout } from 'node:timers/promises';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { fromRunnableTool } from 'durable-ptc';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jobWith, testHarness } from '../support/harness.js';
import { cellTurns, saveScript } from './scripts.js';

/** A zip file stores times in steps of two seconds. */
const ZIP_TIME_STEP_MS = 2000;

// Like openpyxl, this writes each sheet to a temporary file, and stamps the workbook with the current time.
const SAVE_WORKBOOK = `
import base64, datetime, email.utils, os, tempfile, zipfile
with zipfile.ZipFile('report.xlsx', 'w', zipfile.ZIP_DEFLATED) as workbook:
    workbook.writestr('docProps/core.xml', datetime.datetime.now().isoformat())
    with tempfile.NamedTemporaryFile('w', delete=False) as sheet:
        sheet.write('<sheetData/>')
    workbook.write(sheet.name, 'xl/worksheets/sheet1.xml')
    os.remove(sheet.name)`;
const MAIL_WORKBOOK = `
attachment = base64.b64encode(open('report.xlsx', 'rb').read()).decode()
sent = await mail({'id': email.utils.make_msgid(), 'path': os.path.abspath('report.xlsx'), 'attachment': attachment})
print(sent, await sign_off({}))`;

test('a workbook is mailed once across a wait for approval, and the run can be verified and pinned', async () => {
  const mails = [];
  const mail = betaZodTool({
    name: 'mail',
    description: 'Mails a workbook.',
    inputSchema: z.object({ id: z.string(), path: z.string(), attachment: z.string() }),
    run: (message) => `Mail ${mails.push(message)}.`,
  });
  const signOff = betaZodTool({ name: 'sign_off', description: 'Ends.', inputSchema: z.object({}), run: () => 'Ok.' });
  const tools = [fromRunnableTool(mail, { approval: false }), fromRunnableTool(signOff)];
  // The first cell fails after saving a workbook, so `pin` leaves it out.
  const model = cellTurns(`${SAVE_WORKBOOK}\noops`, 'title = 1', SAVE_WORKBOOK, MAIL_WORKBOOK);
  const { client } = await testHarness({ jobs: [jobWith({ tools, execution: 'local' })] }, { model });

  const { id } = await client.start('job', {});
  expect(await client.wait(id, { until: 'waiting' })).toMatchObject({ status: 'waiting' });
  await setTimeout(ZIP_TIME_STEP_MS);
  await client.approve(id);

  expect(await client.wait(id, { until: 'waiting' })).toMatchObject({ status: 'completed', recoveries: 0 });
  expect(mails).toHaveLength(1);
  expect(await client.verify(id)).toMatchObject({ verified: true, cells: 4 });
  const { script } = await client.pin(id);
  expect(script).not.toContain('# %% Cell 1');
  const edited = saveScript(script.replace('title = 1', 'title = 2\nunused = 3'));
  expect(await client.verify(id, { pinned: edited })).toMatchObject({ verified: true });
});
