/** The config's `sandbox` field. `{}` is bubblewrap with the default limits. */
export interface SandboxSettings {
  /** Another launcher. It ends in a Python executable, whose arguments we append: `docker run -i … python3`. */
  command?: string[];
  /** The Python executable or virtual environment to use, for more packages. Default: `python3` on the PATH. */
  python?: string;
  /** Runs Claude's code with all the files and network access of the worker's user. */
  dangerouslyRunWithoutIsolation?: boolean;
  limits?: Partial<Limits>;
}

export interface Limits {
  /** The address space of each process. */
  memoryMb: number;
  /** One cell's running time, not counting pauses. */
  cellSeconds: number;
  /** Processes and threads at one time. */
  processes: number;
  /** The scratch folder. */
  diskMb: number;
  /** One cell's stdout and stderr together. */
  outputKb: number;
}

export const KB = 1024;
export const MB = 1024 * KB;

/** No sandbox can start. The message gives the fix. */
export class SandboxUnavailableError extends Error {
  override name = 'SandboxUnavailableError';
}

export function limitsOf({ limits = {} }: SandboxSettings): Limits {
  const { memoryMb = 2048, cellSeconds = 300, processes = 32, diskMb = 256, outputKb = 256 } = limits;
  const all = { memoryMb, cellSeconds, processes, diskMb, outputKb };
  for (const [name, value] of Object.entries(all)) {
    // Node's timers overflow a little above two million seconds.
    if (!(value > 0 && value <= 2_000_000)) {
      throw new SandboxUnavailableError(`sandbox.limits.${name} is ${value}. Set it above 0 and at most 2000000.`);
    }
  }
  return all;
}
