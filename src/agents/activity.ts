import { stripVTControlCharacters } from 'node:util';
import type { Activity, AgentRequest } from './types.ts';

const MAX_TEXT = 8000;

/** Shows one activity as bounded plain text, with paths relative to the workspace. */
export function show(request: AgentRequest, kind: Activity['kind'], text: string): void {
  const inWorkspace = (kind === 'read' || kind === 'edit') && text.startsWith(request.root);
  const shown = plain(
    inWorkspace ? text.slice(request.root.length).replace(/^[\\/]/, '') || '.' : text,
    MAX_TEXT,
  );
  if (shown) request.onActivity({ kind, text: shown });
}

/** The cut falls between words, since half of a secret could no longer be recognised and masked. */
export function plain(text: string, maxLength: number): string {
  let end = maxLength;
  while (end > 0 && end < text.length && text.charAt(end) > ' ') end--;
  return stripVTControlCharacters(text.slice(0, end)).trim() + (end < text.length ? ' …' : '');
}
