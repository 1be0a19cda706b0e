import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { serviceOf } from '../support/service.js';

const CHROMIUM = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

let browser = null;

/** Where CI is set, a missing browser is a failure. */
export function inChromium(name, suite) {
  const isSkipped = CHROMIUM === undefined && !process.env.CI;
  if (isSkipped) console.warn(`The tests of ${name} are skipped: there is no chromium on PATH.`);
  describe.skipIf(isSkipped)(name, () => {
    beforeAll(async () => {
      if (CHROMIUM === undefined) throw new Error('There is no chromium on PATH.');
      browser = await chromium.launch({
        executablePath: CHROMIUM,
        args: ['--disable-gpu', '--disable-quic'],
      });
    });
    afterAll(() => browser?.close());
    suite();
  });
}

export const settled = (page) => page.waitForSelector('#view > [aria-busy="false"]');

/** Serves the forests and opens the page. The test fails on a request elsewhere, or an error that it did not expect. */
export async function visit(forests, { token, statuses = [], ...options } = {}) {
  const service = serviceOf(forests, { token });
  const origin = await service.app.listen({ host: '127.0.0.1', port: 0 });
  const page = await browser.newPage(options);
  const faults = [];
  page.setDefaultTimeout(20_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => new URL(request.url()).origin === origin || faults.push(request.url()));
  page.on('console', (message) => {
    const isExpected = statuses.some((status) => message.text().includes(`status of ${status}`));
    if (message.type() === 'error' && !isExpected) faults.push(message.text());
  });
  onTestFinished(async () => {
    await page.close();
    await service.stop();
    expect(faults).toEqual([]);
  });
  await page.goto(origin);
  if (token === undefined) await settled(page);
  return page;
}

/** Cheaper than a click, which waits for frames, and it shows that the keyboard will do. */
export const press = (page, name) => page.getByRole('button', { name, exact: true }).press('Enter');

export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent('download'), press(page, name)]);
  return readFileSync(await file.path());
}

export const stat = (page, name) => page.locator('.stat', { hasText: name }).locator('b').textContent();

export const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
