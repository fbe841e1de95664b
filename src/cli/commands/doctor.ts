import { type CheckResult, diagnose } from '../diagnosis.js';
import { EXIT_STATUS } from '../exit-status.js';
import { loadProject } from '../project.js';
import { type GlobalOptions, print } from '../terminal.js';

const STATUS_LABELS: Record<CheckResult['status'], string> = { ok: 'ok  ', warning: 'warn', failed: 'FAIL' };

export default async function doctor(options: GlobalOptions): Promise<void> {
  const checks = await diagnose(await loadProject(options));
  const ok = checks.every(({ status }) => status !== 'failed');
  print(options, { ok, checks }, () =>
    checks.map(({ name, status, detail }) => `${STATUS_LABELS[status]}  ${name}: ${detail}`).join('\n'),
  );
  if (!ok) process.exitCode = EXIT_STATUS.failed;
}
