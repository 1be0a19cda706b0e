/** Asks for the server's token. It is kept nowhere but in memory. */
import { card, element, group, hint, setChildren } from './dom.js';
import { errorNotice } from './notices.js';

let asking: Promise<string> | undefined;

function showForm(wasRefused: boolean, give: (token: string) => void): void {
  const place = document.getElementById('token')!;
  const input = element('input', {
    type: 'password',
    required: true,
    autocomplete: 'off',
    // A header can carry nothing else.
    pattern: '[ -~]+',
    title: 'A token has only ASCII letters, digits and punctuation.',
  });
  const form = element(
    'form',
    {},
    group(
      'bar',
      element('label', {}, 'Token', input),
      element('button', { className: 'primary' }, 'Continue'),
    ),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    setChildren(place);
    give(input.value.trim());
  };
  setChildren(
    place,
    card(
      'This server wants its token',
      hint('Whoever started it has the token. The page forgets it when you leave.'),
      form,
      wasRefused && errorNotice('That is not its token.'),
    ),
  );
  input.focus();
}

/** Requests that are refused together share one form. */
export function askForToken(wasRefused: boolean): Promise<string> {
  asking ??= new Promise<string>((give) => showForm(wasRefused, give)).finally(() => {
    asking = undefined;
  });
  return asking;
}
