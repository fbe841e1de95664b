import type { Sandbox, SandboxLimits } from '../definitions/config.js';

export type Limits = Required<SandboxLimits>;

export const KB = 1024;
export const MB = 1024 * KB;

/** The sandbox cannot start. The message says how to fix that. */
export class SandboxUnavailableError extends Error {
  override name = 'SandboxUnavailableError';
}

export function resolveLimits({ limits = {} }: Sandbox): Limits {
  const { memoryMb = 2048, cellSeconds = 300, processes = 32, diskMb = 256, outputKb = 256 } = limits;
  const resolved = { memoryMb, cellSeconds, processes, diskMb, outputKb };
  for (const [name, value] of Object.entries(resolved)) {
    // Node's timers overflow a little above two million seconds.
    if (!(value > 0 && value <= 2_000_000)) {
      throw new SandboxUnavailableError(`sandbox.limits.${name} is ${value}. Set it above 0 and at most 2000000.`);
    }
  }
  return resolved;
}
