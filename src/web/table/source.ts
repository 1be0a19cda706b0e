/** The text of the user's rows, and how to read it. */
import { Csv, type Reading } from '../api.js';

export interface Source {
  whole: Blob;
  encoding: string;
  /** As much of it as the page looks at. */
  head: string;
  isCut: boolean;
  reading: Reading;
}

const HEAD_SIZE = 2 ** 21;

export const sourceOfText = (text: string, reading: Reading = {}): Source => ({
  whole: new Blob([text]),
  encoding: 'utf-8',
  head: text.slice(0, HEAD_SIZE),
  isCut: text.length > HEAD_SIZE,
  reading,
});

export async function sourceOfFile(file: File): Promise<Source> {
  const bytes = new Uint8Array(await file.slice(0, HEAD_SIZE).arrayBuffer());
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    const head = new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true });
    return { whole: file, encoding, head, isCut: file.size > HEAD_SIZE, reading: {} };
  } catch {
    throw new Error(`“${file.name}” is not text that the page can read. Save it as CSV in UTF-8.`);
  }
}

export const textOf = async ({ whole, encoding }: Source): Promise<string> =>
  new TextDecoder(encoding).decode(await whole.arrayBuffer());

export const wholeCsv = ({ whole, encoding, reading }: Source): Csv =>
  new Csv(whole, { ...reading, encoding });
