/**
 * Keeps text from users, agents and logs as text where VS Code would draw `$(icon)` or make
 * `[label](command:…)` a link: in notifications, the status bar, quick picks and input boxes.
 */
export function plain(text: string): string {
  return text.replace(/(?<=[$\]])\(/g, '\u200B(');
}
