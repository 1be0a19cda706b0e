import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, firefox } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/helpers.js';
import { serviceOf } from '../support/service.js';
import { outagesOf } from './outages.js';
import { settled } from './sights.js';

export const PHONE = { width: 360, height: 640 };
export const SMALL_LAPTOP = { width: 1280, height: 600 };

const BROWSERS = {
  Chromium: {
    driver: chromium,
    programs: ['chromium', 'chromium-browser', 'google-chrome'],
    options: { args: ['--disable-gpu', '--disable-quic'] },
  },
  Firefox: {
    driver: firefox,
    programs: ['firefox-esr', 'firefox'],
    options: {
      // It speaks WebDriver BiDi. From 1.65 on, playwright-core sends it a command that Firefox 153 lacks.
      channel: 'moz-firefox',
      // The panel would take the keyboard.
      firefoxUserPrefs: { 'browser.download.alwaysOpenPanel': false },
    },
  },
};

export const inDownloads = scratchFolder();
let browser = null;

/** Where CI is set, a missing browser is a failure. */
function inBrowser(name, suite) {
  const { driver, programs, options } = BROWSERS[name];
  const path = programs
    .flatMap((program) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program)))
    .find(existsSync);
  const isSkipped = path === undefined && !process.env.CI;
  if (isSkipped) console.warn(`The tests in ${name} are skipped: there is no ${programs[0]} on PATH.`);
  describe.skipIf(isSkipped)(`in ${name}`, () => {
    beforeAll(async () => {
      if (path === undefined) throw new Error(`There is no ${programs[0]} on PATH.`);
      browser = await driver.launch({ ...options, executablePath: path, downloadsPath: inDownloads() });
    });
    afterAll(() => browser?.close());
    suite();
  });
}

/** The main tests run in both browsers, and the rest in Chromium alone. */
export function inBrowsers({ main, rest }) {
  inBrowser('Chromium', () => {
    main();
    rest();
  });
  inBrowser('Firefox', main);
}

/**
 * Serves the forests and opens the page. The test fails on a request elsewhere, or on an error in the console
 * that does not match `expected`. With `hasClock`, it can move the page's time on.
 */
export async function visit(forests, { token, expected = /^$/, hasClock = false, ...options } = {}) {
  const service = serviceOf(forests, { token });
  const server = outagesOf(service.app);
  const origin = await service.app.listen({ host: '127.0.0.1', port: 0 });
  const page = await browser.newPage(options);
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'request',
    (request) =>
      /^data:/.test(request.url()) || new URL(request.url()).origin === origin || faults.push(request.url()),
  );
  page.on('console', (message) => {
    if (message.type() === 'error' && !expected.test(message.text())) faults.push(message.text());
  });
  onTestFinished(async () => {
    await page.close();
    server.resume();
    await service.stop();
    expect(faults).toEqual([]);
  });
  if (hasClock) await page.clock.install();
  await page.goto(origin);
  if (token === undefined) await settled(page);
  return { page, server };
}
