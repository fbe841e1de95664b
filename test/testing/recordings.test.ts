import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { diceGame, NO_RECORDINGS, recordingPath, replayRecording } from '../support/recording.js';
import { CODE_EXECUTION, cellOf, chat, emulator, resultsFor, tool } from './chat.js';

const KEPT = new Set(['type', 'role', 'name', 'index', 'stop_reason', 'stdout', 'stderr', 'return_code', 'player']);

/** Keeps the structure, the tags and the zeros, and reduces every other value to its type. */
const shapeOf = (value) =>
  JSON.parse(JSON.stringify(value), (key, field) =>
    typeof field === 'object' || KEPT.has(key) || field === 0 ? field : typeof field,
  );

/** How text is divided among deltas, and where pings fall, is chance. */
const eventShapes = (events) =>
  events
    .filter((event) => event.type !== 'ping')
    .map(shapeOf)
    .filter((shape, index, all) => JSON.stringify(shape) !== JSON.stringify(all[index - 1]));

test('the dice game gives the recorded event shapes and stdout', async ({ skip }) => {
  skip(Boolean(NO_RECORDINGS), `${NO_RECORDINGS}`);
  const { responses, code, stdout, rolls } = diceGame();
  const model = [{ text: 'I will play the game.', code }, { text: 'Player 2 wins.' }];
  const client = (await emulator({ model, callerType: 'code_execution_20250825' })).client();
  const messages: any[] = [{ role: 'user', content: 'Play.' }];
  const tools: any = [CODE_EXECUTION, tool('rollDie')];
  let message;
  for (const recorded of responses) {
    const events: unknown[] = [];
    message = await client.messages
      .stream({ model: 'claude-sonnet-4-5', max_tokens: 1024, messages, tools, container: message?.container.id })
      .on('streamEvent', (event) => events.push(structuredClone(event)))
      .finalMessage();
    expect(eventShapes(events)).toEqual(eventShapes(recorded));
    const content = resultsFor(message, () => rolls.shift());
    messages.push({ role: 'assistant', content: message.content }, { role: 'user', content });
  }
  expect(responses).toHaveLength(15);
  expect(cellOf(message).stdout).toBe(stdout);
});

test('the recorded weather requests get responses of the recorded shapes', async ({ skip }) => {
  skip(Boolean(NO_RECORDINGS), `${NO_RECORDINGS}`);
  const [first, second] = JSON.parse(readFileSync(recordingPath('weather-two-rounds.json'), 'utf8'));
  const [{ text }, cell, call] = first.response.body.content;
  const client = (await emulator({ model: [{ text, code: cell.input.code }] })).client();

  const pause: any = await client.beta.messages.create(first.request.body);
  expect(shapeOf(pause)).toEqual(shapeOf(first.response.body));
  expect(pause.content[2].input).toEqual(call.input);

  const reply = JSON.stringify(second.request.body)
    .replaceAll(cell.id, pause.content[1].id)
    .replaceAll(call.id, pause.content[2].id)
    .replaceAll(first.response.body.container.id, pause.container.id);
  const next: any = await client.beta.messages.create(JSON.parse(reply));
  expect(shapeOf(next)).toEqual(shapeOf(second.response.body));
  expect(next.content[0].input).toEqual(second.response.body.content[0].input);
});

test('a replayed recording takes the SDK through the whole game', async ({ skip }) => {
  skip(Boolean(NO_RECORDINGS), `${NO_RECORDINGS}`);
  const { file, stdout, rolls } = diceGame();
  const api = await replayRecording(file);
  onTestFinished(() => api.close());
  expect(cellOf(await chat(api).finish(() => rolls.shift())).stdout).toBe(stdout);
  expect(api.requests).toHaveLength(15);
});
