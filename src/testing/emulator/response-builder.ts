import { signThinking } from './block-list.js';
import type { CellProgress, HostedCell } from './container.js';
import { newId } from './ids.js';
import type { ModelConfig } from './model-config.js';
import type { Block } from './request.js';
import type { RoundResult, Usage } from './response.js';
import type { ResolvedTurn } from './script.js';
import type { EmulatorState } from './state.js';
import { estimateTokens } from './tokens.js';
import type { Transcript } from './transcript.js';

/** Collects a response's blocks and usage. Each block is also added to the transcript, for the model's next turn. */
export class ResponseBuilder {
  readonly #content: Block[] = [];
  #usage: Usage | undefined;

  constructor(
    private readonly state: EmulatorState,
    private readonly transcript: Transcript,
  ) {}

  /** Bills the whole prompt as input. The model reads the prompt once for each turn. */
  billPrompt(config: ModelConfig, caching: boolean): void {
    this.#usage ??= { input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0 };
    const tokens = config.tokens + this.transcript.tokens;
    const cachedTokens = caching ? this.state.promptCache.store(config, this.transcript.lastBlock) : 0;
    this.#usage.cache_read_input_tokens += cachedTokens;
    this.#usage[caching ? 'cache_creation_input_tokens' : 'input_tokens'] += tokens - cachedTokens;
  }

  /** Adds the parts of a turn that come before its cell. */
  addTurn({ thinking, blocks = [], text, calls = [] }: ResolvedTurn): void {
    if (thinking !== undefined) {
      const signature = signThinking(thinking, this.transcript.lastBlock);
      this.#addModelOutput({ type: 'thinking', thinking, signature });
    }
    for (const block of blocks) this.#addModelOutput(block);
    if (text?.trim()) this.#addModelOutput({ type: 'text', text });
    for (const { name, input } of calls) this.addDirectCall(name, input);
  }

  addDirectCall(name: string, input: object, { type = 'tool_use', id = newId('toolu') } = {}): void {
    this.#addModelOutput({ type, id, name, input, caller: { type: 'direct' } });
  }

  addCell({ id, code }: HostedCell): void {
    this.addDirectCall('code_execution', { code }, { type: 'server_tool_use', id });
  }

  addCellProgress(cell: HostedCell, progress: CellProgress): void {
    const { settings, stats, files } = this.state;
    switch (progress.type) {
      case 'paused': {
        const caller = { type: settings.callerType, tool_id: cell.id };
        for (const { id, name, input } of progress.calls) this.#add({ type: 'tool_use', id, name, input, caller });
        stats.calls += progress.calls.length;
        break;
      }
      case 'finished': {
        const { stdout, stderr, returnCode: return_code } = progress;
        const fileIds = Object.entries(cell.files ?? {}).map(([name, data]) => files.add(name, data));
        const content = fileIds.map((file_id) => ({ type: 'code_execution_output', file_id }));
        this.#addCellResult(cell.id, { type: 'code_execution_result', stdout, stderr, return_code, content });
        break;
      }
      case 'killed':
        this.addCellError(cell.id, progress.reason.includes('cellSeconds') ? 'execution_time_exceeded' : 'unavailable');
    }
  }

  addCellError(id: string, errorCode: string): void {
    this.#addCellResult(id, { type: 'code_execution_tool_result_error', error_code: errorCode });
  }

  replay({ content, stopReason, usage }: RoundResult): RoundResult {
    for (const block of content) this.#add(block);
    this.#usage = usage;
    return this.finish(stopReason);
  }

  finish(stopReason: string): RoundResult {
    this.transcript.endMessage();
    return { content: this.#content, stopReason, usage: this.#usage };
  }

  #addCellResult(id: string, content: object): void {
    this.#add({ type: 'code_execution_tool_result', tool_use_id: id, content });
  }

  #addModelOutput(block: Block): void {
    if (this.#usage) this.#usage.output_tokens += estimateTokens(block);
    this.#add(block);
  }

  #add(block: Block): void {
    this.transcript.addAssistantBlock(block);
    this.#content.push(block);
  }
}
