import { rowCount, widthOf } from '../matrix.js';
import type { Format } from './format.js';

const CHUNK_LENGTH = 2 ** 16;

export const csv: Format = {
  name: 'csv',
  pattern: /\.csv$/,
  writer: {
    *rows(batch) {
      const width = widthOf(batch);
      let text = '';
      for (let row = 0; row < rowCount(batch); row++) {
        const line = batch.data.subarray(row * width, (row + 1) * width).join(',');
        text += `${line.replaceAll('NaN', '') || '""'}\n`;
        if (text.length < CHUNK_LENGTH) continue;
        yield text;
        text = '';
      }
      yield text;
    },
  },
};
