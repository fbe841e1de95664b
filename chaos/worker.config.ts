import { createPaymentsConfig } from './job.js';

export default createPaymentsConfig(JSON.parse(String(process.env.CHAOS_JOB_SETTINGS)));
