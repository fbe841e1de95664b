export { type Config, defineConfig } from './definitions/config.js';
export { toolContent } from './definitions/content.js';
export type { Duration } from './definitions/duration.js';
export { ServiceError, ToolError, UsageError } from './definitions/errors.js';
export { defineJob, type Job } from './definitions/job.js';
export type { Run, Status, Usage, WaitingCall } from './definitions/run.js';
export { defineTool, type Tool, type ToolContext, type TransactionContext } from './definitions/tool.js';
export { type ItemOptions, readItems } from './items/index.js';
export { type SqlToolOptions, sqlTool } from './tools/sql/sql-tool.js';
