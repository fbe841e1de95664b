// A commit boundary is the moment just before or just after a commit to the journal. This preload patches a worker's pg
// driver to report each boundary that the worker reaches and, when CommitKiller asks, to kill the worker there.
// A boundary is named after the functions on the stack, so a new commit in the product is found automatically.

import { writeSync } from 'node:fs';
import pg from 'pg';

Error.stackTraceLimit = 30;

const JOURNAL_WRITE = /\b(insert into|update|delete from) durable_ptc\./;
const reached = new Set();
/** While this list is set, the process kills itself at the first boundary that is not in it. */
let killExceptAt;

process.on('message', (message) => {
  killExceptAt = message.killExceptAt;
});

function onBoundary(boundary) {
  if (!reached.has(boundary)) writeSync(1, `reached ${boundary}\n`);
  reached.add(boundary);
  if (!killExceptAt || killExceptAt.includes(boundary)) return;
  writeSync(1, `killed ${boundary}\n`);
  process.kill(process.pid, 'SIGKILL');
}

/** Names a statement after its callers. A retried statement gets no name, because its callers have left the stack. */
function nameFromStack(isCommit) {
  const frames = [...new Error().stack.matchAll(/at (async )?(?:\w+\.)?(\w+) \(.*\/dist\/(.*?):/g)];
  const callers = frames.filter(([, , name, file]) => file !== 'journal/journal.js' && name !== '_onTimeout');
  if (isCommit) return callers[0] && `commit in ${callers[0][2]}`;
  const synchronousCallers = callers.filter(([, isAsync]) => !isAsync).slice(0, 2);
  return synchronousCallers.map(([, , name]) => name).join(' in ');
}

function patchQuery(prototype, commitsData) {
  const { query } = prototype;
  prototype.query = function (statement, ...rest) {
    const text = statement.text ?? statement;
    const name = commitsData(text) && nameFromStack(text === 'commit');
    if (!name || /migrate/.test(name)) return query.call(this, statement, ...rest);
    onBoundary(`before ${name}`);
    return query.call(this, statement, ...rest).then((result) => {
      onBoundary(`after ${name}`);
      return result;
    });
  };
}

// A statement that runs on the pool is outside any transaction, so it commits automatically.
patchQuery(pg.Pool.prototype, (text) => JOURNAL_WRITE.test(text));
patchQuery(pg.Client.prototype, (text) => text === 'commit');
