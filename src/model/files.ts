import type { Anthropic } from '@anthropic-ai/sdk';
import type { BetaMessage } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { messageOf } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import type { Workshop } from '../engine/context.js';
import { type CellFile, insertFile, readFileSizes } from '../journal/files.js';

/** For all the files of one response, since the next cell may be waiting. */
const TIMEOUT_MS = 30_000;

type FilesApi = Anthropic['beta']['files'];
type Fetched = Pick<CellFile, 'name' | 'content' | 'problem'>;

/** Copies to the journal the files that a response's cells wrote. A file that cannot be had is recorded as such. */
export async function saveFiles({ journal, anthropic }: Workshop, runId: string, message: BetaMessage): Promise<void> {
  const written = filesIn(message);
  if (written.length === 0) return;

  const api: FilesApi | undefined = Object((await anthropic()).beta).files;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const saved = await readFileSizes(journal, runId);
  let room = saved.reduce((left, { bytes }) => left - bytes, SIZE_LIMITS.runFiles);
  for (const file of written) {
    if (saved.some(({ id }) => id === file.id)) continue;
    const fetched = await fetchFile(api, file.id, room, signal);
    room -= fetched.content?.length ?? 0;
    await insertFile(journal, runId, { ...file, ...fetched });
  }
}

function filesIn({ content }: BetaMessage): Pick<CellFile, 'id' | 'cell'>[] {
  return content.flatMap((block) => {
    if (block.type !== 'code_execution_tool_result' && block.type !== 'bash_code_execution_tool_result') return [];
    const outputs = 'content' in block.content ? block.content.content : [];
    return outputs.map(({ file_id }) => ({ id: file_id, cell: block.tool_use_id }));
  });
}

async function fetchFile(api: FilesApi | undefined, id: string, room: number, signal: AbortSignal): Promise<Fetched> {
  let name: string | null = null;
  const unsaved = (problem: string) => ({ name, content: null, problem });
  if (!api) return unsaved('This platform has no Files API.');
  try {
    const { filename, size_bytes: bytes } = await api.retrieveMetadata(id, {}, { signal });
    name = filename;
    if (bytes > SIZE_LIMITS.file) {
      return unsaved(`It is ${formatBytes(bytes)}, over the limit of ${formatBytes(SIZE_LIMITS.file)}.`);
    }
    if (bytes > room)
      return unsaved(`The run's files would be over the limit of ${formatBytes(SIZE_LIMITS.runFiles)}.`);
    const response = await api.download(id, {}, { signal });
    return { name, content: Buffer.from(await response.arrayBuffer()), problem: null };
  } catch (error) {
    return unsaved(`It could not be fetched (${signal.aborted ? 'out of time' : messageOf(error)}).`);
  }
}
