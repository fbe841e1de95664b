// The tool loop as in Temporal's tutorials: the workflow keeps the transcript, and each round and call is an activity.
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { serveWorkloads } from './serve.js';
import { callTool, runRound } from './steps.js';

const address = process.env.TEMPORAL_ADDRESS;
const taskQueue = 'textbook';
const logging = { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }) };
Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging } });

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: fileURLToPath(new URL('./textbook-workflow.js', import.meta.url)),
  activities: { round: runRound, call: callTool },
  maxConcurrentActivityTaskExecutions: 500,
});
worker.run();
const client = new Client({ connection: await Connection.connect({ address }) });

serveWorkloads((workload, id) => client.workflow.execute('textbook', { workflowId: id, taskQueue, args: [workload] }));
