export type { Stats } from './emulator/container-pool.js';
export { type Emulator, type EmulatorOptions, startEmulator } from './emulator/emulator.js';
export type { Fault, Injection } from './emulator/faults.js';
export type { LoggedRequest } from './emulator/request-log.js';
export type { Cell, Conversation, Script, Turn } from './emulator/script.js';
export { clockFor, type Harness, type HarnessOptions, startHarness } from './harness.js';
export { type ApiCheck, type ApiCheckOptions, checkApi, type Reading } from './live-check/check-api.js';
export { type MisbehaveOptions, type Misbehaviour, misbehave } from './misbehave.js';
export { type ScriptedJob, scriptedModel } from './scripted-model.js';
