// Loaded into a worker before its own code. It watches the pg driver, and when armed kills the process just before or
// just after a commit. A boundary is named after the functions that led to it, so new ones need no entry here.

import { writeSync } from 'node:fs';
import pg from 'pg';

Error.stackTraceLimit = 30;

const WRITES = /\b(insert into|update|delete from) durable_ptc\./;
const seen = new Set();
/** While armed: the boundaries that it lets pass. */
let spared;

process.on('message', (message) => {
  spared = message.spared && new Set(message.spared);
});

function pass(boundary) {
  if (!seen.has(boundary)) writeSync(1, `passed ${boundary}\n`);
  seen.add(boundary);
  if (!spared || spared.has(boundary)) return;
  writeSync(1, `struck ${boundary}\n`);
  process.kill(process.pid, 'SIGKILL');
}

/** Nothing for a statement that is being tried again, whose callers have left the stack. */
function callers(isCommit) {
  const frames = [...new Error().stack.matchAll(/at (async )?(?:\w+\.)?(\w+) \(.*\/dist\/(.*?):/g)];
  const ours = frames.filter(([, , name, file]) => file !== 'journal/journal.js' && name !== '_onTimeout');
  if (isCommit) return ours[0] && `commit in ${ours[0][2]}`;
  const direct = ours.filter(([, awaited]) => !awaited).slice(0, 2);
  return direct.map(([, , name]) => name).join(' in ');
}

function watch(prototype, isBoundary) {
  const { query } = prototype;
  prototype.query = function (statement, ...rest) {
    const text = statement.text ?? statement;
    const name = isBoundary(text) && callers(text === 'commit');
    if (!name || /migrate/.test(name)) return query.call(this, statement, ...rest);
    pass(`before ${name}`);
    return query.call(this, statement, ...rest).then((result) => {
      pass(`after ${name}`);
      return result;
    });
  };
}

// A statement on the pool commits by itself.
watch(pg.Pool.prototype, (text) => WRITES.test(text));
watch(pg.Client.prototype, (text) => text === 'commit');
