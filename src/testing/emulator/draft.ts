import type { HostedCell, Progress } from './container.js';
import { signatureOf } from './history.js';
import type { Reply } from './reply.js';
import type { ResolvedTurn } from './script.js';
import type { Setup } from './setup.js';
import type { State } from './state.js';
import type { Transcript } from './transcript.js';
import { estimateTokens, type Usage } from './usage.js';
import { type Block, newId } from './wire.js';

const DIRECT = { type: 'direct' };

/** A response as it is being written. Each block also joins the transcript, where the model's next turn sees it. */
export class Draft {
  readonly #content: Block[] = [];
  #usage: Usage | undefined;

  constructor(
    private readonly state: State,
    private readonly transcript: Transcript,
  ) {}

  /** Bills one reading of the whole prompt by the model. */
  billPrompt(setup: Setup, caching: boolean): void {
    this.#usage ??= { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const tokens = setup.tokens + this.transcript.tokens;
    const read = caching ? this.state.cache.write(setup, this.transcript.history) : 0;
    this.#usage.cacheRead += read;
    this.#usage[caching ? 'cacheWrite' : 'input'] += tokens - read;
  }

  /** All of a turn that comes before its cell. */
  say({ thinking, blocks = [], text, calls = [] }: ResolvedTurn): void {
    if (thinking !== undefined) {
      this.#write({ type: 'thinking', thinking, signature: signatureOf(thinking, this.transcript.history) });
    }
    for (const block of blocks) this.#write(block);
    if (text?.trim()) this.#write({ type: 'text', text });
    for (const { name, input } of calls) this.call(name, input);
  }

  call(name: string, input: object): void {
    this.#write({ type: 'tool_use', id: newId('toolu'), name, input, caller: DIRECT });
  }

  openCell({ id, code }: HostedCell): void {
    this.#write({ type: 'server_tool_use', id, name: 'code_execution', input: { code }, caller: DIRECT });
  }

  report(cell: HostedCell, progress: Progress): void {
    const { settings, stats, files } = this.state;
    switch (progress.type) {
      case 'paused': {
        const caller = { type: settings.callerType, tool_id: cell.id };
        for (const { id, name, input } of progress.calls) this.#add({ type: 'tool_use', id, name, input, caller });
        stats.calls += progress.calls.length;
        break;
      }
      case 'finished': {
        const { stdout, stderr, returnCode } = progress;
        const content = Object.entries(cell.files ?? {}).map(([name, data]) => ({
          type: 'code_execution_output',
          file_id: files.add(name, data),
        }));
        this.#closeCell(cell.id, { type: 'code_execution_result', stdout, stderr, return_code: returnCode, content });
        break;
      }
      case 'killed':
        this.failCell(cell.id, progress.reason.includes('cellSeconds') ? 'execution_time_exceeded' : 'unavailable');
    }
  }

  failCell(id: string, errorCode: string): void {
    this.#closeCell(id, { type: 'code_execution_tool_result_error', error_code: errorCode });
  }

  replay({ content, stopReason, usage }: Reply): Reply {
    for (const block of content) this.#add(block);
    this.#usage = usage;
    return this.finish(stopReason);
  }

  finish(stopReason: string): Reply {
    this.transcript.endMessage();
    return { content: this.#content, stopReason, usage: this.#usage };
  }

  #closeCell(id: string, content: object): void {
    this.#add({ type: 'code_execution_tool_result', tool_use_id: id, content });
  }

  #write(block: Block): void {
    if (this.#usage) this.#usage.output += estimateTokens(block);
    this.#add(block);
  }

  #add(block: Block): void {
    this.transcript.addAssistantBlock(block);
    this.#content.push(block);
  }
}
