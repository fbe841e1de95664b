/** Masks the memory addresses of objects, which differ from one process to the next. */
export function maskAddresses(stdout: string): string {
  return toWellFormed(stdout).replace(/ at 0x[0-9a-f]+\b/g, ' at 0x…');
}

/** A cell can print half of a surrogate pair, which UTF-8 cannot encode and a strict JSON parser rejects. */
export function toWellFormed(text: string): string {
  return Buffer.from(text).toString();
}

/** Python's own warning, and the sandbox's. */
const UNAWAITED_WARNING =
  /RuntimeWarning: coroutine '.*' was never awaited|^Warning: tasks that were still running at the end were cancelled/m;

/** Returns whether a cell's `stderr` shows that it started work and ended without waiting for it. */
export function hasUnawaitedWork(stderr: string): boolean {
  return UNAWAITED_WARNING.test(stderr);
}
