import { paymentsConfig } from './job.js';

export default paymentsConfig(JSON.parse(String(process.env.CHAOS_VARIANT)));
