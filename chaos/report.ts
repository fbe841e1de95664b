import type { Report } from './storm.js';

const MOST_LISTED = 10;

const row = (count: number, label: string) => `${String(count).padStart(6)}  ${label}`;

const violationsOf = (report: Report) => ({
  'effects repeated': report.repeated,
  'effects lost': report.lost,
  hangs: report.hangs,
  'malformed requests': report.malformed,
  'runs without the fault-free answer': report.wrongAnswers,
  'workers that ended by themselves': report.crashes,
});

export const hasPassed = (report: Report) => Object.values(violationsOf(report)).flat().length === 0;

export function renderReport(report: Report): string {
  const faults = Object.entries(report.faults);
  const boundaries = Object.entries(report.boundaries);
  const { done, notDone } = report.resolved;
  return [
    `Commit boundaries: ${boundaries.filter(([, kills]) => kills > 0).length} struck of ${boundaries.length} passed`,
    ...boundaries.map(([name, kills]) => row(kills, name)),
    '',
    `Faults: ${faults.reduce((sum, [, count]) => sum + count, 0)}`,
    ...faults.map(([name, count]) => row(count, name)),
    '',
    `${report.runs} runs, ${report.effects} effects, ${report.recoveries} recoveries`,
    `Calls in doubt: ${done} resolved as done, ${notDone} as not done`,
    `Runs retried after three recoveries in a row with no new call: ${report.retried}`,
    '',
    ...Object.entries(violationsOf(report)).flatMap(([label, cases]) => [
      row(cases.length, label),
      ...cases.slice(0, MOST_LISTED).map((each) => `          ${each}`),
    ]),
  ].join('\n');
}
