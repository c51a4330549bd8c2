/** One of the daemon's messages, which put commands and paths in backticks. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}
