import type { ComponentChildren } from 'preact';
import type { Status } from '../../definitions/run.js';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'quiet';

/** Words and a colour for a state. The words always stand alone, as they must on paper. */
export type Mark = [words: string, tone: Tone];

export const STATUS: Record<Status | 'pending', Mark> = {
  completed: ['Completed', 'good'],
  incomplete: ['Incomplete', 'warn'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'bad'],
  running: ['Still running', 'info'],
  waiting: ['Waiting for a person', 'info'],
  pending: ['Not started', 'quiet'],
};

export function Badge({ mark: [words, tone] }: { mark: Mark }) {
  return <span class={`badge ${tone}`}>{words}</span>;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section id={anchorOf(title)}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function anchorOf(title: string): string {
  return title.toLowerCase().replaceAll(' ', '-');
}

export function Note({ children }: { children: ComponentChildren }) {
  return <div class="muted note">{children}</div>;
}

export function Tile({ name, value, note }: { name: string; value: ComponentChildren; note?: string | false }) {
  return (
    <div class="tile">
      <dt>{name}</dt>
      <dd>{value}</dd>
      {note && <dd class="muted">{note}</dd>}
    </div>
  );
}

/** A stretch of a line from 0 to 1. It is SVG because the page's policy allows no style attribute. */
export function Bar({ from = 0, to, tone }: { from?: number; to: number; tone: Tone }) {
  const width = Math.min(1, Math.max(to - from, 0.012));
  const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
  return (
    <svg class={`bar ${tone}`} aria-hidden="true">
      <rect x={percent(Math.min(from, 1 - width))} width={percent(width)} height="100%" rx="2" />
    </svg>
  );
}
