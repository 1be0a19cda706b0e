import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, firefox } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/helpers.js';
import { serviceOf } from '../support/service.js';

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

const inDownloads = scratchFolder();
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

export const settled = (page) => page.waitForSelector('#view > [aria-busy="false"]');

/** Lets a test pause the server, so that requests hang, and stop it, so that they are refused. */
function controlsOf(app) {
  let [gate, resume] = [null, () => {}];
  let port = 0;
  const held = new Set();
  app.addHook('onRequest', async (request, reply) => {
    if (gate === null || !gate.pattern.test(request.url)) return;
    held.add(request);
    reply.raw.on('close', () => held.delete(request));
    await gate.opened;
  });
  return {
    /** The requests that wait, and that the page has not given up. */
    held,
    pause(pattern = /./) {
      gate = { pattern, opened: new Promise((open) => (resume = open)) };
    },
    /** Those that are held stay so. */
    takeNewRequests() {
      gate = null;
    },
    resume() {
      gate = null;
      resume();
    },
    async stop() {
      port = app.server.address().port;
      app.server.close().closeAllConnections();
      await once(app.server, 'close');
    },
    restart: () => once(app.server.listen(port, '127.0.0.1'), 'listening'),
  };
}

/**
 * Serves the forests and opens the page. The test fails on a request elsewhere, or on an error in the console
 * that does not match `expected`. With `hasClock`, it can move the page's time on.
 */
export async function visit(forests, { token, expected = /^$/, hasClock = false, ...options } = {}) {
  const service = serviceOf(forests, { token });
  const server = controlsOf(service.app);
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

/** Cheaper than a click, which waits for frames, and it shows that the keyboard will do. */
export const press = (page, name) => page.getByRole('button', { name, exact: true }).press('Enter');

/** Watches the folder, since the driver misses Firefox's events. A file is whole once it lies there alone. */
export async function download(page, name) {
  const files = () => readdirSync(inDownloads()).map(inDownloads);
  const isWhole = (path) =>
    !/\.(part|crdownload)$/.test(path) && statSync(path, { throwIfNoEntry: false })?.size > 0;
  for (const path of files()) rmSync(path);
  await press(page, name);
  await eventually(() => files().map(isWhole)).toEqual([true]);
  return readFileSync(files()[0]);
}

export const choose = (page, name, content) =>
  page.locator('[type=file]').setInputFiles({ name, mimeType: '', buffer: Buffer.from(content) });

/** Through the browser's own clipboard, after a click in the box or the keys that select in it. */
export async function paste(page, text, keys = []) {
  await page.evaluate((copied) => {
    document.oncopy = (event) => {
      event.clipboardData.setData('text/plain', copied);
      event.preventDefault();
    };
  }, text);
  await page.getByLabel('Rows as CSV').click();
  for (const key of ['Control+c', ...keys, 'Control+v']) await page.keyboard.press(key);
  await settled(page);
}

export const pasteOver = (page, text) => paste(page, text, ['Control+a']);

export const picture = (page, name) => page.getByRole('img', { name, exact: true });

/** Points are shares of the canvas's width and height. */
export async function stroke(page, ...points) {
  const { x, y, width, height } = await picture(page, 'Original').boundingBox();
  for (const [at, [across, down]] of points.entries()) {
    await page.mouse.move(x + across * width, y + down * height);
    if (at === 0) await page.mouse.down();
  }
  await page.mouse.up();
}

/** The red of each pixel, or null where it is clear. */
export const shades = (page, name) =>
  picture(page, name).evaluate((canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return Array.from({ length: data.length / 4 }, (_, at) => (data[4 * at + 3] === 0 ? null : data[4 * at]));
  });

export const stat = (page, name) => page.locator('.stat', { hasText: name }).locator('b').textContent();

export const overflow = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);

export const isInView = (locator) =>
  locator.evaluate((node) => {
    const { top, bottom, left, right, height } = node.getBoundingClientRect();
    return height > 0 && top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
  });

/** As expect.poll, with patience for a busy machine. */
export const eventually = (read) => expect.poll(read, { timeout: 60_000 });
