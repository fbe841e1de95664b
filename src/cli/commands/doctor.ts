import { diagnose, type Finding } from '../diagnosis.js';
import { type GlobalOptions, print } from '../terminal.js';

const MARKS: Record<Finding['status'], string> = { ok: 'ok  ', warning: 'warn', failed: 'FAIL' };

export default async function doctor(options: GlobalOptions): Promise<void> {
  const checks = await diagnose(options);
  const ok = checks.every(({ status }) => status !== 'failed');
  print(options, { ok, checks }, () =>
    checks.map(({ name, status, detail }) => `${MARKS[status]}  ${name}: ${detail}`).join('\n'),
  );
  if (!ok) process.exitCode = 1;
}
