import { formatCount, joinParagraphs } from '../../base/format.js';
import type { Verification, VerifyOptions } from '../../definitions/pinning.js';
import { EXIT_STATUS } from '../exit-status.js';
import { type GlobalOptions, print } from '../terminal.js';
import { withProjectWorkspace } from '../workspace.js';

export default async function verify(options: GlobalOptions & VerifyOptions, id: string): Promise<void> {
  const verification = await withProjectWorkspace(options, ({ client }) => client.verify(id, options));
  print(options, verification, renderVerification);
  process.exitCode = verification.verified ? 0 : EXIT_STATUS.failed;
}

function renderVerification({ id, verified, cells, calls, mismatch, warnings }: Verification): string {
  const verdict = verified ? 'verified: the output follows from the recorded evidence' : 'not verified';
  return joinParagraphs(
    mismatch?.message,
    warnings.map((warning) => `Warning: ${warning}`).join('\n'),
    `${id}: ${verdict} · ${formatCount(cells, 'cell')} and ${formatCount(calls, 'call')} replayed`,
  );
}
