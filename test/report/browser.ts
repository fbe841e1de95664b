import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const isExecutable = (path) => {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
};

/** The path of `chromium`, or undefined if it is not on the PATH. */
export const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(isExecutable);

/** Playwright turns Chromium's background traffic off by itself. */
export const launchChromium = () =>
  chromium.launch({ executablePath: CHROMIUM, args: ['--disable-quic', '--disable-gpu'] });
