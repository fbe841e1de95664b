import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { diceGame, NO_RECORDINGS, recordingPath, replayRecording } from '../support/recording.js';
import { buildResults, CODE_EXECUTION, codeTool, createChat, getCellResult, testEmulator } from './chat.js';

const EXACT_KEYS = new Set([
  'type',
  'role',
  'name',
  'index',
  'stop_reason',
  'stdout',
  'stderr',
  'return_code',
  'player',
]);

/** Keeps the structure, zeros and the values of `EXACT_KEYS`, and replaces every other value with its type. */
const toShape = (value) =>
  JSON.parse(JSON.stringify(value), (key, field) =>
    typeof field === 'object' || EXACT_KEYS.has(key) || field === 0 ? field : typeof field,
  );

/** Drops pings and repeated shapes, because the API places pings and splits text into deltas arbitrarily. */
const toEventShapes = (events) =>
  events
    .filter((event) => event.type !== 'ping')
    .map(toShape)
    .filter((shape, index, all) => JSON.stringify(shape) !== JSON.stringify(all[index - 1]));

test('the emulator reproduces the event shapes and stdout of the recorded dice game', async ({ skip }) => {
  skip(Boolean(NO_RECORDINGS), `${NO_RECORDINGS}`);
  const { responses, code, stdout, rolls } = diceGame();
  const model = [{ text: 'I will play the game.', code }, { text: 'Player 2 wins.' }];
  const client = (await testEmulator({ model, callerType: 'code_execution_20250825' })).client();
  const messages: any[] = [{ role: 'user', content: 'Play.' }];
  const tools: any = [CODE_EXECUTION, codeTool('rollDie')];
  let message;
  for (const recorded of responses) {
    const events: unknown[] = [];
    message = await client.messages
      .stream({ model: 'claude-sonnet-4-5', max_tokens: 1024, messages, tools, container: message?.container.id })
      .on('streamEvent', (event) => events.push(structuredClone(event)))
      .finalMessage();
    expect(toEventShapes(events)).toEqual(toEventShapes(recorded));
    const content = buildResults(message, () => rolls.shift());
    messages.push({ role: 'assistant', content: message.content }, { role: 'user', content });
  }
  expect(responses).toHaveLength(15);
  expect(getCellResult(message).stdout).toBe(stdout);
});

test('the recorded weather requests get responses of the recorded shapes', async ({ skip }) => {
  skip(Boolean(NO_RECORDINGS), `${NO_RECORDINGS}`);
  const [first, second] = JSON.parse(readFileSync(recordingPath('weather-two-rounds.json'), 'utf8'));
  const [{ text }, cell, call] = first.response.body.content;
  const client = (await testEmulator({ model: [{ text, code: cell.input.code }] })).client();

  const pause: any = await client.beta.messages.create(first.request.body);
  expect(toShape(pause)).toEqual(toShape(first.response.body));
  expect(pause.content[2].input).toEqual(call.input);

  const reply = JSON.stringify(second.request.body)
    .replaceAll(cell.id, pause.content[1].id)
    .replaceAll(call.id, pause.content[2].id)
    .replaceAll(first.response.body.container.id, pause.container.id);
  const next: any = await client.beta.messages.create(JSON.parse(reply));
  expect(toShape(next)).toEqual(toShape(second.response.body));
  expect(next.content[0].input).toEqual(second.response.body.content[0].input);
});

test('the SDK completes the dice game against a replay of its recording', async ({ skip }) => {
  skip(Boolean(NO_RECORDINGS), `${NO_RECORDINGS}`);
  const { file, stdout, rolls } = diceGame();
  const api = await replayRecording(file);
  onTestFinished(() => api.close());
  expect(getCellResult(await createChat(api).finish(() => rolls.shift())).stdout).toBe(stdout);
  expect(api.requests).toHaveLength(15);
});
