import { readdirSync, readFileSync } from 'node:fs';

/** The ids of the live sandboxes that a process has started. */
export function sandboxesOf(parent = process.pid): number[] {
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
  for (const pid of sandboxesOf()) process.kill(pid, signal);
}
