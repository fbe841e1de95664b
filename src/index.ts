export { z } from 'zod';
export type { Duration } from './base/duration.js';
export { ServiceError, UsageError } from './base/errors.js';
export type { BatchHandle, Client, RunHandle } from './client/client.js';
export type { CompareOptions, Comparison } from './client/compare.js';
export type { DecisionOptions, Resolution } from './client/decisions.js';
export type { Purge, PurgeOptions, PurgeTarget } from './client/purge.js';
export type { Period } from './client/schedules/firings.js';
export type { ListedSchedule, Synced } from './client/schedules/sync.js';
export type { WaitOptions } from './client/wait.js';
export { type ConnectOptions, createClient, createWorker } from './connect.js';
export type { Batch, BatchLimits, BatchOptions, ItemResult } from './definitions/batch.js';
export type { AnthropicClient, Config, Price, Sandbox, SandboxLimits } from './definitions/config.js';
export { defineConfig } from './definitions/define-config.js';
export { defineJob } from './definitions/define-job.js';
export { defineTool } from './definitions/define-tool.js';
export type { Endpoints } from './definitions/endpoints.js';
export type { Job, Limits, Params, Prompt, Schedule } from './definitions/job.js';
export type { InputOf, NameOf, OutputOf } from './definitions/job-types.js';
export type { Mismatch, Pin, Verification, VerifyOptions } from './definitions/pinning.js';
export { RetryLater } from './definitions/retry-later.js';
export type {
  DeclinedCall,
  EarlierWrite,
  FailedCall,
  Progress,
  Run,
  RunOptions,
  Status,
  Usage,
  WaitingCall,
} from './definitions/run.js';
export type { Effect, KeyContext, Tool, ToolContext, TransactionContext } from './definitions/tool.js';
export { type ToolContent, toolContent } from './definitions/tool-content.js';
export { ToolError } from './definitions/tool-error.js';
export { type ItemOptions, readItems } from './items/index.js';
export { durablePtc } from './plugin.js';
export type { ReportOptions } from './report/read-report.js';
export type { BatchReport, Report, RunReport } from './report/report.js';
export type { Overrides } from './tools/external-tool.js';
export { type McpOptions, type McpOverrides, mcpTools } from './tools/mcp/mcp-tools.js';
export type { McpServer } from './tools/mcp/server.js';
export { fromRunnableTool } from './tools/runnable-tool.js';
export { type SqlToolOptions, sqlTool } from './tools/sql/sql-tool.js';
export type { Worker, WorkerOptions } from './worker/worker.js';
