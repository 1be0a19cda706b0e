import { expect, test } from 'vitest';
import { scaleOf } from '#src/web/image/frame.js';

test.each([
  ['uint8', { lowest: 3, highest: 250 }, [0, 255]],
  ['uint16', { lowest: 0, highest: 4095 }, [0, 4095]],
  ['float32', { lowest: -0.98, highest: 0.95 }, [-1, 1]],
  ['float32', { lowest: -0.42, highest: 2.82 }, [-0.42, 2.82]],
  ['float32', { lowest: 5, highest: 5 }, [0, 1]],
  ['uint8', undefined, [0, 255]],
])('%s pixels of %j have the scale %j', (dtype, range, [black, white]) => {
  expect(scaleOf({ dtype }, range)).toEqual({ black, white });
});
