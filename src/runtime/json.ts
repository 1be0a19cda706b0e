/** A replacement holds all its matches at once, so a long text is taken in slices. */
const SLICE_LENGTH = 2 ** 20;

/** Python and XGBoost write a bare NaN or Infinity in JSON. This makes them null and a number that overflows. */
export function withoutBareWords(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  let inString = false;
  const replaced = (token: string): string => {
    if (token === '"') inString = !inString;
    if (inString) return token;
    return token === 'NaN' ? 'null' : token === 'Infinity' ? '1e999' : token;
  };
  let result = '';
  for (let begin = 0, end = 0; begin < text.length; begin = end) {
    end = text.indexOf(',', begin + SLICE_LENGTH) + 1 || text.length;
    result += text.slice(begin, end).replace(/\\.|"|NaN|Infinity/g, replaced);
  }
  return result;
}
