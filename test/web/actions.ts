/** What a user does on the page. */
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { inDownloads } from './browser.js';
import { eventually, picture, settled } from './sights.js';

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

/** Each step has the places of the fingers that are down. */
export async function touch(page, ...steps) {
  const { x, y, width, height } = await picture(page, 'Original').boundingBox();
  const screen = await page.context().newCDPSession(page);
  for (const [at, places] of [...steps, []].entries()) {
    await screen.send('Input.dispatchTouchEvent', {
      type: at === 0 ? 'touchStart' : at < steps.length ? 'touchMove' : 'touchEnd',
      touchPoints: places.map(([across, down], id) => ({ id, x: x + across * width, y: y + down * height })),
    });
  }
}

/** Points are shares of the canvas's width and height. */
export async function stroke(page, ...points) {
  const { x, y, width, height } = await picture(page, 'Original').boundingBox();
  for (const [at, [across, down]] of points.entries()) {
    await page.mouse.move(x + across * width, y + down * height);
    if (at === 0) await page.mouse.down();
  }
  await page.mouse.up();
}
