import { render, type VNode } from 'preact';
import { Attempt, verdictId } from './attempt-page.tsx';
import { listen, recall, remember, tell } from './host.ts';
import { isSamePlace, type Page } from './protocol.ts';
import { Run } from './run-page.tsx';

let shown: Page | undefined;
/** Where to scroll to once the logs that were open have loaded, unless the user scrolls first. */
let savedTop: number | undefined;

listen((message) =>
  message.type === 'page' ? show(message.page) : reveal(message.verdict, message.recheck),
);
tell('ready', {});

new ResizeObserver(restoreScroll).observe(document.body);
addEventListener('scroll', () => savedTop === undefined && remember('top', scrollY));
for (const type of ['wheel', 'keydown', 'pointerdown']) addEventListener(type, () => (savedTop = undefined));
addEventListener('keydown', (event) => {
  if (event.key === 'f' && (event.ctrlKey || event.metaKey)) document.querySelector('input')?.select();
});

function show(page: Page): void {
  const moved = !isSamePlace(page.place, shown?.place);
  const focused = document.activeElement?.ariaLabel;
  if (moved) savedTop = recall<number>('top') ?? 0;
  shown = page;
  render(<main key={JSON.stringify(page.place)}>{draw(page)}</main>, document.body);
  restoreScroll();
  if (moved && document.hasFocus()) refocus(focused);
}

/** A new page replaces the button that led to it. Its twin takes over, so that Enter steps on. */
function refocus(label: string | null | undefined): void {
  const buttons = [...document.querySelectorAll<HTMLElement>('nav button:enabled')];
  const twin = label ? buttons.find(({ ariaLabel }) => ariaLabel === label) : undefined;
  (twin ?? document.querySelector('h1'))?.focus({ preventScroll: true });
}

function draw(page: Page): VNode {
  if (page.kind === 'missing') return <p class="quiet missing">This is no longer in Ralph's records.</p>;
  return page.kind === 'run' ? <Run page={page} /> : <Attempt page={page} />;
}

function restoreScroll(): void {
  if (savedTop === undefined) return;
  scrollTo(0, savedTop);
  if (scrollY >= savedTop - 1) savedTop = undefined;
}

function reveal(verdict: string, recheck: boolean): void {
  const element = document.getElementById(verdictId(verdict, recheck));
  if (element instanceof HTMLDetailsElement && !element.open) element.querySelector('summary')!.click();
  savedTop = undefined;
  requestAnimationFrame(() => element?.scrollIntoView({ block: 'nearest' }));
}
