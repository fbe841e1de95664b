import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const isProgram = (path) => {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
};

/** Undefined where no `chromium` is on the PATH. */
export const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(isProgram);

/** Playwright turns Chromium's background traffic off by itself. */
export const launch = () => chromium.launch({ executablePath: CHROMIUM, args: ['--disable-quic', '--disable-gpu'] });
