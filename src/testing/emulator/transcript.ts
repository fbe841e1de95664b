import { RUN_PYTHON } from '../../definitions/tool-names.js';
import { Malformed } from './api-error.js';
import { type History, signatureOf } from './history.js';
import type { Cell } from './script.js';
import { estimateTokens } from './usage.js';
import { type Block, blocksOf, type Known, type Message, parseBlock, textOf } from './wire.js';

export interface Result {
  text: string;
  isError: boolean;
}

/** A conversation, read block by block. Whatever the API would refuse in it throws. */
export class Transcript {
  history: History | undefined;
  prompt: string | undefined;
  lastUserText = '';
  /** What the model has done: finished a cell, or ended a message without one. */
  steps: (Cell | 'spoke')[] = [];
  /** The hosted cell that has no result yet. */
  openCell: { id: string; code: string } | undefined;
  /** Calls that await a result. */
  pending = new Map<string, Known<'tool_use'>>();
  /** The results of programmatic calls in the last message. */
  results = new Map<string, Result>();
  private opensMessage = true;
  private spoke = false;

  /** A copy to go on with, so that a refused request leaves its thread as it was. */
  fork(): Transcript {
    return Object.assign(new Transcript(), this, { steps: [...this.steps], pending: new Map(this.pending) });
  }

  get tokens(): number {
    return this.history?.tokens ?? 0;
  }

  read(messages: Message[]): void {
    for (const [index, message] of messages.entries()) {
      try {
        this.#readMessage(message);
        if (index === messages.length - 1) this.#requireResults();
      } catch (error) {
        throw error instanceof Malformed ? new Malformed(`messages.${index}: ${error.message}`) : error;
      }
    }
  }

  #readMessage({ role, content }: Message): void {
    if (content.length === 0) throw new Malformed('all messages must have non-empty content');
    const blocks = blocksOf(content);
    this.results = new Map();
    if (role === 'assistant') {
      if (this.pending.size > 0) this.#requireResults();
      if (blocks.at(-1)?.type === 'thinking') {
        throw new Malformed('The final block in an assistant message cannot be `thinking`.');
      }
      for (const block of blocks) this.addAssistantBlock(block);
    } else {
      for (const block of blocks) this.#addUserBlock(role, block);
      this.#requireResults();
      this.prompt ??= textOf(content);
      this.lastUserText = textOf(content) || this.lastUserText;
    }
    this.endMessage();
  }

  endMessage(): void {
    if (this.spoke) this.steps.push('spoke');
    this.spoke = false;
    this.opensMessage = true;
  }

  addAssistantBlock(raw: Block): void {
    const block = parseBlock(raw);
    if (block?.type === 'tool_result') throw new Malformed('`tool_result` blocks can only be in `user` messages');
    if (block?.type === 'thinking' && block.signature !== signatureOf(block.thinking, this.history)) {
      throw new Malformed('Invalid `signature` in `thinking` block: it, or the history before it, was modified.');
    }
    const source = block?.type === 'tool_use' ? block.caller?.tool_id : undefined;
    if (block?.type === 'tool_use') {
      if (source && source !== this.openCell?.id) {
        throw new Malformed(`source tool ${source} not found for tool use block ${block.id}`);
      }
      this.pending.set(block.id, block);
      this.spoke = !source && block.name !== RUN_PYTHON;
    } else if (block?.type === 'server_tool_use' && block.name === 'code_execution') {
      this.#requireNoOpenCell();
      this.openCell = { id: block.id, code: String(block.input.code) };
      this.spoke = false;
    } else if (block?.type === 'code_execution_tool_result') {
      if (block.tool_use_id !== this.openCell?.id) {
        throw new Malformed(`unexpected \`tool_use_id\` in \`code_execution_tool_result\`: ${block.tool_use_id}`);
      }
      const { stdout, stderr, error_code } = block.content;
      this.steps.push({ code: this.openCell.code, stdout, stderr, ...(error_code && { error: error_code }) });
      this.openCell = undefined;
    } else {
      this.spoke = true;
    }
    this.#append('assistant', raw, Boolean(source));
  }

  #addUserBlock(role: Message['role'], raw: Block): void {
    const block = parseBlock(raw);
    if (block?.type !== 'tool_result') {
      if (this.openCell && (this.results.size > 0 || this.pending.size > 0)) {
        throw new Malformed('When responding to programmatic tool calling, only tool_result blocks are allowed.');
      }
      this.#requireResults();
      this.#append(role, raw, false);
      return;
    }
    const { tool_use_id: id, content } = block;
    const call = this.pending.get(id);
    if (!call) throw new Malformed(`unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}`);
    this.pending.delete(id);
    const programmatic = Boolean(call.caller?.tool_id);
    if (programmatic) {
      if (blocksOf(content).some(({ type }) => type !== 'text')) {
        throw new Malformed(`The result of the programmatic call ${id} can hold only text.`);
      }
      this.results.set(id, { text: textOf(content), isError: block.is_error ?? false });
    } else if (call.name === RUN_PYTHON) {
      this.steps.push({ code: String(call.input.code), stdout: textOf(content), stderr: '' });
    }
    this.#append(role, raw, programmatic);
  }

  #append(role: Message['role'], block: Block, programmatic: boolean): void {
    if (programmatic && block.cache_control) {
      throw new Malformed(`\`cache_control\` cannot be set on a programmatic \`${block.type}\` block.`);
    }
    const tokens = this.tokens + (programmatic ? 0 : estimateTokens(block));
    this.history = { previous: this.history, role, opensMessage: this.opensMessage, block, tokens };
    this.opensMessage = false;
  }

  #requireResults(): void {
    const [id] = this.pending.keys();
    if (id) throw new Malformed(`\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${id}`);
    if (this.results.size === 0) this.#requireNoOpenCell();
  }

  #requireNoOpenCell(): void {
    if (!this.openCell) return;
    throw new Malformed(
      `\`code_execution\` tool use with id ${this.openCell.id} was found without a corresponding \`code_execution_tool_result\` block`,
    );
  }
}
