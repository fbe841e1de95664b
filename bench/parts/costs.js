// What a run costs besides time: history, Temporal Cloud's actions, and upload.
import { Client, Connection } from '@temporalio/client';
import { figure } from '../statistics.js';
import { RESULT_BYTES } from '../work.js';

export async function costs(arena) {
  // A page of the textbook loop's history is past gRPC's default limit.
  const channelArgs = { 'grpc.max_receive_message_length': 2 ** 27 };
  const connection = await Connection.connect({ address: arena.env.TEMPORAL_ADDRESS, channelArgs });
  const temporal = new Client({ connection });
  const [ours, textbook, dbos] = await Promise.all(
    ['durable-ptc', 'textbook', 'dbos'].map((name) => arena.startPeer(name)),
  );
  const history = async (peer, work) => historyOf(temporal, (await peer.do(work)).ids[0]);
  const rows = [];

  const works = {
    'one pause of 500 calls': { pauses: 1, width: 500 },
    '100 sequential calls': { pauses: 100, width: 1 },
  };
  for (const [name, work] of Object.entries(works)) {
    const both = [await history(ours, work), await history(textbook, work)];
    const calls = work.pauses * work.width;
    rows.push([`history, bytes a call: ${name}`, ...both.map(({ bytes }) => figure(bytes / calls)), '']);
    rows.push([`billable actions: ${name}`, ...both.map(({ actions }) => figure(actions)), '']);
  }
  const reads = await history(ours, { pauses: 1, width: 1000 });
  const writes = await history(ours, { pauses: 1, width: 1000, tool: 'write' });
  rows.push(['billable actions: one pause of 1,000 reads', figure(reads.actions), 'not run', '']);
  rows.push(['billable actions: one pause of 1,000 writes', figure(writes.actions), 'not run', '']);
  rows.push(['history, bytes a call: one pause of 1,000 writes', figure(writes.bytes / 1000), 'not run', '']);

  const long = [await ours.do({ pauses: 1000, width: 1 }), await dbos.do({ pauses: 1000, width: 1 })];
  const row = (name, measure) => rows.push([name, measure(long[0]), 'not run', measure(long[1])]);
  const { actions } = await historyOf(temporal, long[0].ids[0]);
  rows.push(['billable actions: 1,000 sequential calls', figure(actions), 'not run', '']);
  row('1,000 sequential calls, a second', ({ ms }) => figure(1e6 / ms));
  row('time of their last hundred rounds / their first hundred', ({ requests }) => {
    const hundredFrom = (round) => requests[round + 100].at - requests[round].at;
    return `${figure(hundredFrom(900) / hundredFrom(0))}x`;
  });
  row("their upload / their results' bytes", ({ requests }) => {
    return `${figure(requests.reduce((sum, { bytes }) => sum + bytes, 0) / (1000 * RESULT_BYTES))}x`;
  });

  await Promise.all([ours.stop(), textbook.stop(), dbos.stop(), connection.close()]);
  return { table: [['cost', 'durable-ptc', 'textbook Temporal', 'DBOS'], ...rows] };
}

/** Over all of a workflow's executions. Actions are counted by Temporal Cloud's rules, without heartbeats. */
async function historyOf(temporal, id) {
  await temporal.workflow.getHandle(id).result();
  const total = { bytes: 0, actions: 0 };
  for (let runId; runId !== ''; ) {
    const handle = temporal.workflow.getHandle(id, runId);
    const { events } = await handle.fetchHistory();
    const billed = events.filter(
      (event) => event.activityTaskScheduledEventAttributes || event.timerStartedEventAttributes,
    );
    // All the local activities of one workflow task are one action.
    const tasks = events.flatMap((event) => event.markerRecordedEventAttributes?.workflowTaskCompletedEventId ?? []);
    total.actions += 1 + billed.length + new Set(tasks.map(String)).size;
    total.bytes += (await handle.describe()).historySize;
    runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  }
  return total;
}
