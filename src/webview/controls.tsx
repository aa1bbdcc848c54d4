import type { ComponentChildren, VNode } from 'preact';
import { tell, useSaved } from './host.ts';
import type { AttemptPage, RunPage, Tone } from './protocol.ts';

const TONE_ICONS: Record<Tone, string> = {
  passed: 'pass',
  failed: 'error',
  warning: 'warning',
  running: 'loading codicon-modifier-spin',
  neutral: 'circle-large-outline',
};

export function Icon({ name }: { name: string }): VNode {
  return <i class={`codicon codicon-${name}`} aria-hidden="true" />;
}

export function ToneIcon({ tone }: { tone: Tone }): VNode {
  return <Icon name={`${TONE_ICONS[tone]} ${tone}`} />;
}

interface ButtonProps {
  label: string;
  icon?: string;
  tooltip?: string;
  /** `icon` shows the label only as a tooltip. */
  look?: 'plain' | 'link' | 'icon';
  disabled?: boolean;
  onClick: () => void;
}

export function Button({ label, icon, tooltip, look = 'plain', disabled, onClick }: ButtonProps): VNode {
  const name = look === 'icon' ? label : undefined;
  return (
    <button class={look} title={name ?? tooltip} aria-label={name} disabled={disabled} onClick={onClick}>
      {icon && <Icon name={icon} />}
      {!name && label}
    </button>
  );
}

export function Header({ page, facts }: { page: RunPage | AttemptPage; facts?: string }): VNode {
  return (
    <header>
      <div class="heading">
        <div>
          <h1 tabIndex={-1}>{page.title}</h1>
          <p class="status" role="status" aria-live={page.tone === 'running' ? 'off' : 'polite'}>
            <ToneIcon tone={page.tone} />
            {page.status}
          </p>
          {facts && <p class="quiet">{facts}</p>}
        </div>
        <div class="actions">
          {page.actions.map(({ title, icon, detail }) => (
            <Button
              key={title}
              label={title}
              icon={icon}
              tooltip={detail}
              onClick={() => tell('act', { title })}
            />
          ))}
        </div>
      </div>
      {page.remarks.map((remark) => (
        <p key={remark} class={`remark ${page.tone}-edge`}>
          {remark}
        </p>
      ))}
    </header>
  );
}

interface FoldProps {
  id: string;
  summary: ComponentChildren;
  /** Until the user decides. */
  open: boolean;
  children: ComponentChildren;
}

/** Its content is drawn, and so fetched, only while it is open. */
export function Fold({ id, summary, open: byDefault, children }: FoldProps): VNode {
  const [open, setOpen] = useSaved(id, byDefault);
  return (
    <details id={id} open={open}>
      <summary
        onClick={(event) => {
          event.preventDefault();
          setOpen(!open);
        }}
      >
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        {summary}
      </summary>
      {open && children}
    </details>
  );
}

export function List({ items }: { items: string[] }): VNode {
  return (
    <ul class="items">
      {items.map((item, index) => (
        <li key={index}>{item}</li>
      ))}
    </ul>
  );
}
