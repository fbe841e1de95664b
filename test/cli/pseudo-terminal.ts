import { renameSync } from 'node:fs';
import { unique } from '../support/harness.js';

/** Runs a command on a pseudo-terminal, copies its output, and types the content of a file once that file exists. */
const RELAY = `
import os, pty, select, sys
keys_file, *command = sys.argv[1:]
pid, terminal = pty.fork()
if pid == 0:
    os.execv(command[0], command)
try:
    while True:
        if os.path.exists(keys_file):
            os.write(terminal, open(keys_file, 'rb').read())
            os.remove(keys_file)
        if select.select([terminal], [], [], 0.02)[0]:
            output = os.read(terminal, 65536)
            if not output:
                break
            sys.stdout.buffer.write(output.replace(b'\\r', b''))
            sys.stdout.flush()
except OSError:
    pass
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`;

/** Starts a project's command on a terminal. Everything that the command prints appears on `stdout`. */
export function startOnTerminal(app, args: string[]) {
  const keysFile = unique('keys');
  const command = app.start(args, { wrapper: ['python3', '-c', RELAY, app.path(keysFile)] });
  return {
    ...command,
    /** Types at the terminal, and waits until the command exits. */
    type(keys: string) {
      renameSync(app.write(`${keysFile}.tmp`, keys), app.path(keysFile));
      return command.exited;
    },
  };
}
