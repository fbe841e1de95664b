// Measures what a run costs besides time: history size, Temporal Cloud's billable actions, and bytes uploaded.
import { Client, Connection } from '@temporalio/client';
import { formatNumber } from '../statistics.js';
import { RESULT_BYTES } from '../workload.js';

export async function measureCosts({ env, startImplementation }) {
  // One page of the textbook loop's history exceeds gRPC's default message size.
  const channelArgs = { 'grpc.max_receive_message_length': 2 ** 27 };
  const connection = await Connection.connect({ address: env.TEMPORAL_ADDRESS, channelArgs });
  const temporal = new Client({ connection });
  const names = ['durable-ptc', 'textbook', 'dbos'];
  const [durablePtc, textbook, dbos] = await Promise.all(names.map(startImplementation));
  const measure = async (implementation, workload) => measureHistory(temporal, await implementation.run(workload));
  const rows = [];
  const addRowWithoutTextbook = (title, value, dbosValue = '') => rows.push([title, value, 'not run', dbosValue]);

  const workloads = {
    'one pause of 500 calls': { pauses: 1, callsPerPause: 500 },
    '100 sequential calls': { pauses: 100, callsPerPause: 1 },
  };
  for (const [name, workload] of Object.entries(workloads)) {
    const histories = [await measure(durablePtc, workload), await measure(textbook, workload)];
    const calls = workload.pauses * workload.callsPerPause;
    rows.push([`history, bytes a call: ${name}`, ...histories.map(({ bytes }) => formatNumber(bytes / calls)), '']);
    rows.push([`billable actions: ${name}`, ...histories.map(({ actions }) => formatNumber(actions)), '']);
  }
  const reads = await measure(durablePtc, { pauses: 1, callsPerPause: 1000 });
  const writes = await measure(durablePtc, { pauses: 1, callsPerPause: 1000, tool: 'write' });
  addRowWithoutTextbook('billable actions: one pause of 1,000 reads', formatNumber(reads.actions));
  addRowWithoutTextbook('billable actions: one pause of 1,000 writes', formatNumber(writes.actions));
  addRowWithoutTextbook('history, bytes a call: one pause of 1,000 writes', formatNumber(writes.bytes / 1000));

  const longWorkload = { pauses: 1000, callsPerPause: 1 };
  const longRuns = [await durablePtc.run(longWorkload), await dbos.run(longWorkload)];
  const { actions } = await measureHistory(temporal, longRuns[0]);
  addRowWithoutTextbook('billable actions: 1,000 sequential calls', formatNumber(actions));
  const addLongRow = (name, cell) => addRowWithoutTextbook(`1,000 sequential calls: ${name}`, ...longRuns.map(cell));
  addLongRow('calls a second', ({ ms }) => formatNumber(1e6 / ms));
  addLongRow('time of the last 100 rounds / the first 100', ({ requests }) => {
    const timeOf100Rounds = (first) => requests[first + 100].at - requests[first].at;
    return `${formatNumber(timeOf100Rounds(900) / timeOf100Rounds(0))}x`;
  });
  addLongRow('bytes uploaded / bytes of results', ({ requests }) => {
    return `${formatNumber(requests.reduce((sum, { bytes }) => sum + bytes, 0) / (1000 * RESULT_BYTES))}x`;
  });

  await connection.close();
  return { header: ['cost', 'durable-ptc', 'textbook Temporal', 'DBOS'], rows };
}

/** Sums over all executions of a run's workflow. Actions follow Temporal Cloud's billing rules, without heartbeats. */
async function measureHistory(temporal, { ids: [workflowId] }) {
  await temporal.workflow.getHandle(workflowId).result();
  const total = { bytes: 0, actions: 0 };
  for (let runId; runId !== ''; ) {
    const handle = temporal.workflow.getHandle(workflowId, runId);
    const { events } = await handle.fetchHistory();
    const billed = events.filter(
      (event) => event.activityTaskScheduledEventAttributes || event.timerStartedEventAttributes,
    );
    // All the local activities of one workflow task count as one action.
    const tasks = events.flatMap((event) => event.markerRecordedEventAttributes?.workflowTaskCompletedEventId ?? []);
    total.actions += 1 + billed.length + new Set(tasks.map(String)).size;
    total.bytes += (await handle.describe()).historySize;
    runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  }
  return total;
}
