// The races. Peers take turns within each repeat, so that a slow minute of the machine's falls on all alike.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { command } from '../command.js';
import { figure, median, spread } from '../statistics.js';
import { answerTo } from '../work.js';

const PEERS = ['durable-ptc', 'textbook', 'dbos', 'runner'];
/** The textbook loop hangs once its transcript is past Temporal's 2 MiB limit on a payload. */
const TEXTBOOK_MOST_CALLS = 900;

function racesAt(scale) {
  const [wide, long, runs, slow] = [500, 100, 50, 2000].map((size) => Math.round(size * scale));
  return [
    { name: `one pause of ${wide} calls`, work: { pauses: 1, width: wide } },
    { name: 'the same with a bulk tool', work: { pauses: 1, width: wide }, tool: 'look_up_bulk' },
    { name: 'the same as idempotent writes', work: { pauses: 1, width: wide }, tool: 'write' },
    { name: `${long} sequential calls`, work: { pauses: long, width: 1 } },
    { name: `${runs} runs at once, 3 pauses of 20`, work: { runs, pauses: 3, width: 20 } },
    { name: `one pause of ${figure(slow)} calls that take 200 ms`, work: { pauses: 1, width: slow, ms: 200 } },
  ];
}

export async function contest(arena, { scale, repeats }) {
  const peers = new Map();
  for (const name of PEERS) peers.set(name, await arena.startPeer(name));
  const races = [];

  for (const { name, work, tool } of racesAt(scale)) {
    const calls = work.pauses * work.width;
    // Only we have other kinds of tool, so the peers' figures for the plain one stand.
    const rates = tool ? { ...races[0].rates } : {};
    const entrants = {
      'durable-ptc': () => peers.get('durable-ptc').do({ ...work, tool }),
      command: () => byCommand(arena, { ...work, tool }),
    };
    for (const peer of tool ? [] : PEERS.slice(1)) {
      if (peer !== 'textbook' || calls <= TEXTBOOK_MOST_CALLS) entrants[peer] = () => peers.get(peer).do(work);
    }
    for (let time = 0; time <= repeats; time++) {
      for (const [entrant, race] of Object.entries(entrants)) {
        const { ms } = await race();
        // The first time is a warm-up.
        rates[entrant] = time === 0 ? [] : [...rates[entrant], (calls * (work.runs ?? 1) * 1000) / ms];
      }
    }
    races.push({ name, rates });
    console.error(`${name}: done`);
  }
  for (const peer of peers.values()) await peer.stop();
  return { races, table: tableOf(races) };
}

/** The same worker does the work. Several runs at once are a batch. */
async function byCommand({ env, directory }, { runs, ...work }) {
  if (!runs) {
    const timed = await command(env, ['run', 'look-ups', '--input', JSON.stringify(work), '--json']);
    assert.equal(JSON.parse(timed.stdout).text, answerTo(work));
    return timed;
  }
  const items = join(directory, 'items.json');
  writeFileSync(items, JSON.stringify(Array(runs).fill(work)));
  const timed = await command(env, ['batch', 'look-ups', '--items', items, '--concurrency', String(runs), '--json']);
  assert.equal(JSON.parse(timed.stdout).items.completed, runs);
  return timed;
}

function tableOf(races) {
  const rows = races.map(({ name, rates }) => {
    const lead = (peer) => (rates[peer] ? `${(median(rates['durable-ptc']) / median(rates[peer])).toFixed(1)}x` : '');
    const cells = ['durable-ptc', 'command', ...PEERS.slice(1)].map((each) =>
      rates[each] ? spread(rates[each]) : 'not run',
    );
    return [name, ...cells, lead('textbook'), lead('dbos')];
  });
  const head = ['calls a second', 'library', 'command line', 'textbook Temporal', 'DBOS', 'SDK runner (not durable)'];
  return [[...head, 'library / textbook', 'library / DBOS'], ...rows];
}
