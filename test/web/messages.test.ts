import { expect, test } from 'vitest';
import { inPageWords } from '#src/web/table/messages.js';

test.each([
  [
    'Such as "row 1" in row 999. They decode to its edge.',
    'Such as "row 1" in row 1,000. They decode to its edge.',
  ],
  [
    'Row 0, column 3 is 7.5, where training had 0 to 1.',
    'Row 1, column 4 is 7.5, where training had 0 to 1.',
  ],
  ['Line 2: got "a. Give --b". Mend it, or give --bad-cells missing.', 'Line 2: got "a. Give --b".'],
  ['Read "..." as missing (line 2). Give --missing ... to say so.', 'Read "..." as missing (line 2).'],
  ['It could be 1.5 or 1500. Name the mark with --decimal . or --decimal ,', 'It could be 1.5 or 1500.'],
])('the page says %j as %j', (message, cause) => {
  expect(inPageWords(message)).toBe(cause);
});
