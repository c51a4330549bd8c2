/** Characters that have no shape, or that reorder the text around them, could hide what code does. */
const invisible = /((?!\t)[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\ufeff])/u;

export function reveal(text: string) {
  if (!invisible.test(text)) return text;
  const name = (character: string) => `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
  return text
    .split(invisible)
    .map((part, index) => (index % 2 ? <span class="invisible-character">{name(part)}</span> : part));
}

/** The same for a text of several lines. */
export const revealLines = (text: string) => text.split('\n').map((line, index) => [index > 0 && '\n', reveal(line)]);
