import { readdirSync, readFileSync } from 'node:fs';

/** Returns the process ids of the running sandboxes that a process has started. */
export function listSandboxes(parent = process.pid): number[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [, state, ppid] = /\(bwrap\) (\S) (\d+)/.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
      return Number(ppid) === parent && state !== 'Z' ? Number(pid) : [];
    } catch {
      return [];
    }
  });
}

export function killSandboxes(signal): void {
  for (const pid of listSandboxes()) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      // The sandbox may have exited since it was listed.
      if (error.code !== 'ESRCH') throw error;
    }
  }
}
