// The tool loop on DBOS. Each round and each call is a step, checkpointed in the PostgreSQL that durable-ptc also uses.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { serveWorkloads } from './serve.js';
import * as steps from './steps.js';
import { runToolLoop } from './tool-loop.js';

const runRound = DBOS.registerStep(steps.runRound, { name: 'round', retriesAllowed: true });
const callTool = DBOS.registerStep(steps.callTool, { name: 'call', retriesAllowed: true });
const workflow = DBOS.registerWorkflow((workload) => runToolLoop(workload, { runRound, callTool }), { name: 'loop' });

DBOS.setConfig({ name: 'bench', systemDatabaseUrl: process.env.DURABLE_PTC_DATABASE_URL, logLevel: 'error' });
await DBOS.launch();

serveWorkloads((workload, workflowID) => DBOS.withNextWorkflowID(workflowID, () => workflow(workload)));
