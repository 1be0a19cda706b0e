/** What a user sees on the page. */
import { expect } from 'vitest';

export const settled = (page) => page.waitForSelector('#view > [aria-busy="false"]');

export const picture = (page, name) => page.getByRole('img', { name, exact: true });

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
