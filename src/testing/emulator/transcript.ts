import { RUN_PYTHON } from '../../definitions/tool-names.js';
import { MalformedError } from './api-error.js';
import { type BlockNode, signThinking } from './block-list.js';
import { type Block, extractText, type Message, parseBlock, type ToolUseBlock, toBlocks } from './request.js';
import type { Cell } from './script.js';
import { estimateTokens } from './tokens.js';

export interface ToolResult {
  text: string;
  isError: boolean;
}

/** A conversation that is validated block by block. Adding anything that the API would reject throws. */
export class Transcript {
  lastBlock: BlockNode | undefined;
  prompt: string | undefined;
  lastUserText = '';
  /** The model's completed steps: each finished cell, and `'message'` for each message that did not end in a cell. */
  steps: (Cell | 'message')[] = [];
  /** The hosted cell that has no result yet. */
  openCell: { id: string; code: string } | undefined;
  pendingCalls = new Map<string, ToolUseBlock>();
  /** The results of programmatic calls in the last message. */
  results = new Map<string, ToolResult>();
  // `clone` cannot copy `#` fields, so these two use `private`.
  private startsMessage = true;
  private endsOutsideCell = false;

  /** A request works on a copy, so that its thread is unchanged if the request is rejected. */
  clone(): Transcript {
    return Object.assign(new Transcript(), this, { steps: [...this.steps], pendingCalls: new Map(this.pendingCalls) });
  }

  get tokens(): number {
    return this.lastBlock?.tokens ?? 0;
  }

  addMessages(messages: Message[]): void {
    for (const [index, message] of messages.entries()) {
      try {
        this.#addMessage(message);
        if (index === messages.length - 1) this.#requireResults();
      } catch (error) {
        throw error instanceof MalformedError ? new MalformedError(`messages.${index}: ${error.message}`) : error;
      }
    }
  }

  #addMessage({ role, content }: Message): void {
    if (content.length === 0) throw new MalformedError('all messages must have non-empty content');
    const blocks = toBlocks(content);
    this.results = new Map();
    if (role === 'assistant') {
      if (this.pendingCalls.size > 0) this.#requireResults();
      if (blocks.at(-1)?.type === 'thinking') {
        throw new MalformedError('The final block in an assistant message cannot be `thinking`.');
      }
      for (const block of blocks) this.addAssistantBlock(block);
    } else {
      for (const block of blocks) this.#addUserBlock(role, block);
      this.#requireResults();
      this.prompt ??= extractText(content);
      this.lastUserText = extractText(content) || this.lastUserText;
    }
    this.endMessage();
  }

  endMessage(): void {
    if (this.endsOutsideCell) this.steps.push('message');
    this.endsOutsideCell = false;
    this.startsMessage = true;
  }

  addAssistantBlock(raw: Block): void {
    const block = parseBlock(raw);
    if (block?.type === 'tool_result') throw new MalformedError('`tool_result` blocks can only be in `user` messages');
    if (block?.type === 'thinking' && block.signature !== signThinking(block.thinking, this.lastBlock)) {
      throw new MalformedError('Invalid `signature` in `thinking` block: it, or the history before it, was modified.');
    }
    const sourceCellId = block?.type === 'tool_use' ? block.caller?.tool_id : undefined;
    if (block?.type === 'tool_use') {
      if (sourceCellId && sourceCellId !== this.openCell?.id) {
        throw new MalformedError(`source tool ${sourceCellId} not found for tool use block ${block.id}`);
      }
      this.pendingCalls.set(block.id, block);
      this.endsOutsideCell = !sourceCellId && block.name !== RUN_PYTHON;
    } else if (block?.type === 'server_tool_use' && block.name === 'code_execution') {
      this.#requireNoOpenCell();
      this.openCell = { id: block.id, code: String(block.input.code) };
      this.endsOutsideCell = false;
    } else if (block?.type === 'code_execution_tool_result') {
      if (block.tool_use_id !== this.openCell?.id) {
        throw new MalformedError(`unexpected \`tool_use_id\` in \`code_execution_tool_result\`: ${block.tool_use_id}`);
      }
      const { stdout, stderr, error_code } = block.content;
      this.steps.push({ code: this.openCell.code, stdout, stderr, ...(error_code && { error: error_code }) });
      this.openCell = undefined;
    } else {
      this.endsOutsideCell = true;
    }
    this.#append('assistant', raw, Boolean(sourceCellId));
  }

  #addUserBlock(role: Message['role'], raw: Block): void {
    const block = parseBlock(raw);
    if (block?.type !== 'tool_result') {
      if (this.openCell && (this.results.size > 0 || this.pendingCalls.size > 0)) {
        throw new MalformedError('When responding to programmatic tool calling, only tool_result blocks are allowed.');
      }
      this.#requireResults();
      this.#append(role, raw, false);
      return;
    }
    const { tool_use_id: id, content } = block;
    const call = this.pendingCalls.get(id);
    if (!call) throw new MalformedError(`unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}`);
    this.pendingCalls.delete(id);
    const programmatic = Boolean(call.caller?.tool_id);
    if (programmatic) {
      if (toBlocks(content).some(({ type }) => type !== 'text')) {
        throw new MalformedError(`The result of the programmatic call ${id} can hold only text.`);
      }
      this.results.set(id, { text: extractText(content), isError: block.is_error ?? false });
    } else if (call.name === RUN_PYTHON) {
      this.steps.push({ code: String(call.input.code), stdout: extractText(content), stderr: '' });
    }
    this.#append(role, raw, programmatic);
  }

  #append(role: Message['role'], block: Block, programmatic: boolean): void {
    if (programmatic && block.cache_control) {
      throw new MalformedError(`\`cache_control\` cannot be set on a programmatic \`${block.type}\` block.`);
    }
    const tokens = this.tokens + (programmatic ? 0 : estimateTokens(block));
    this.lastBlock = { previous: this.lastBlock, role, startsMessage: this.startsMessage, block, tokens };
    this.startsMessage = false;
  }

  #requireResults(): void {
    const [id] = this.pendingCalls.keys();
    const problem = '`tool_use` ids were found without `tool_result` blocks immediately after';
    if (id) throw new MalformedError(`${problem}: ${id}`);
    if (this.results.size === 0) this.#requireNoOpenCell();
  }

  #requireNoOpenCell(): void {
    if (!this.openCell) return;
    throw new MalformedError(
      `\`code_execution\` tool use with id ${this.openCell.id} was found without a corresponding \`code_execution_tool_result\` block`,
    );
  }
}
