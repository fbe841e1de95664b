import type { ComponentChildren } from 'preact';
import { formatNumber } from '../../base/format.js';
import type { Status } from '../../definitions/run.js';

/** Each of these is a class in style.css. */
export type Color = 'good' | 'warn' | 'bad' | 'info' | 'neutral';

/** The text must be clear without the colour, because a report may be printed in black and white. */
export interface BadgeProps {
  text: string;
  color: Color;
}

export const STATUS_BADGES: Record<Status | 'pending', BadgeProps> = {
  completed: { text: 'Completed', color: 'good' },
  incomplete: { text: 'Incomplete', color: 'warn' },
  failed: { text: 'Failed', color: 'bad' },
  cancelled: { text: 'Cancelled', color: 'bad' },
  running: { text: 'Still running', color: 'info' },
  waiting: { text: 'Waiting for a person', color: 'info' },
  pending: { text: 'Not started', color: 'neutral' },
};

export function Badge({ text, color }: BadgeProps) {
  return <span class={`badge ${color}`}>{text}</span>;
}

export function Note({ children }: { children: ComponentChildren }) {
  return <div class="muted note">{children}</div>;
}

export function Tile({ name, value, note }: { name: string; value: ComponentChildren; note?: string | false | null }) {
  return (
    <div class="tile">
      <dt>{name}</dt>
      <dd>{typeof value === 'number' ? formatNumber(value) : value}</dd>
      {note && <dd class="muted">{note}</dd>}
    </div>
  );
}
