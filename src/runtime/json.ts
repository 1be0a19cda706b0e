/** Python and XGBoost write a bare NaN or Infinity in JSON. This makes them null and a number that overflows. */
export function withoutBareWords(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  let inString = false;
  return text.replace(/\\.|"|NaN|Infinity/g, (token) => {
    if (token === '"') inString = !inString;
    if (inString) return token;
    return token === 'NaN' ? 'null' : token === 'Infinity' ? '1e999' : token;
  });
}
