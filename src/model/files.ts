import type { Anthropic } from '@anthropic-ai/sdk';
import type { BetaMessage } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import { messageOf } from '../base/errors.js';
import { formatBytes } from '../base/sizes.js';
import { SIZE_LIMITS } from '../definitions/size-limits.js';
import { type CellFile, insertFile, readFileSizes } from '../journal/files.js';
import type { ModelContext } from './context.js';

/** One timeout covers all the files of a response, because a paused cell may be waiting during the download. */
const TIMEOUT_MS = 30_000;

type FilesApi = Anthropic['beta']['files'];
type FetchedFile = Pick<CellFile, 'name' | 'content' | 'problem'>;

/** Saves the files that a response's cells wrote. If a file cannot be saved, the journal records why. */
export async function saveFiles(
  { journal, anthropic }: ModelContext,
  runId: string,
  message: BetaMessage,
): Promise<void> {
  const written = listOutputFiles(message);
  if (written.length === 0) return;

  const api: FilesApi | undefined = Object((await anthropic()).beta).files;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const saved = await readFileSizes(journal, runId);
  let bytesLeft = saved.reduce((left, { bytes }) => left - bytes, SIZE_LIMITS.runFiles);
  for (const file of written) {
    if (saved.some(({ id }) => id === file.id)) continue;
    const fetched = await fetchFile(api, file.id, bytesLeft, signal);
    bytesLeft -= fetched.content?.length ?? 0;
    await insertFile(journal, runId, { ...file, ...fetched });
  }
}

function listOutputFiles({ content }: BetaMessage): Pick<CellFile, 'id' | 'cell'>[] {
  return content.flatMap((block) => {
    if (block.type !== 'code_execution_tool_result' && block.type !== 'bash_code_execution_tool_result') return [];
    const outputs = 'content' in block.content ? block.content.content : [];
    return outputs.map(({ file_id }) => ({ id: file_id, cell: block.tool_use_id }));
  });
}

async function fetchFile(
  api: FilesApi | undefined,
  id: string,
  bytesLeft: number,
  signal: AbortSignal,
): Promise<FetchedFile> {
  let name: string | null = null;
  const notSaved = (problem: string) => ({ name, content: null, problem });
  if (!api) return notSaved('This platform has no Files API.');
  try {
    const { filename, size_bytes: bytes } = await api.retrieveMetadata(id, {}, { signal });
    name = filename;
    if (bytes > SIZE_LIMITS.file) {
      return notSaved(`It is ${formatBytes(bytes)}, over the limit of ${formatBytes(SIZE_LIMITS.file)}.`);
    }
    if (bytes > bytesLeft)
      return notSaved(`The run's files would be over the limit of ${formatBytes(SIZE_LIMITS.runFiles)}.`);
    const response = await api.download(id, {}, { signal });
    return { name, content: Buffer.from(await response.arrayBuffer()), problem: null };
  } catch (error) {
    return notSaved(`It could not be fetched (${signal.aborted ? 'timed out' : messageOf(error)}).`);
  }
}
