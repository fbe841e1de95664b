// DBOS: a step a round and a step a call, checkpointed in the same PostgreSQL.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { toolLoop } from './loop.js';
import { serve } from './serve.js';
import * as steps from './steps.js';

const round = DBOS.registerStep(steps.round, { name: 'round', retriesAllowed: true });
const call = DBOS.registerStep(steps.call, { name: 'call', retriesAllowed: true });
const workflow = DBOS.registerWorkflow((work) => toolLoop(work, { round, call }), { name: 'loop' });

DBOS.setConfig({ name: 'bench', systemDatabaseUrl: process.env.DURABLE_PTC_DATABASE_URL, logLevel: 'error' });
await DBOS.launch();

serve((work, workflowID) => DBOS.withNextWorkflowID(workflowID, () => workflow(work)));
