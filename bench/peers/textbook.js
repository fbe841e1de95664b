// Temporal as its tutorials have it: the transcript in the workflow, an activity a round and an activity a call.
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, makeTelemetryFilterString, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { serve } from './serve.js';
import { call, round } from './steps.js';

const address = process.env.TEMPORAL_ADDRESS;
const taskQueue = 'textbook';
const logging = { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }) };
Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging } });

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: fileURLToPath(new URL('./textbook-workflow.js', import.meta.url)),
  activities: { round, call },
  maxConcurrentActivityTaskExecutions: 500,
});
worker.run();
const client = new Client({ connection: await Connection.connect({ address }) });

serve((work, id) => client.workflow.execute('textbook', { workflowId: id, taskQueue, args: [work] }));
