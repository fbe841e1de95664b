import type { Report } from './run-with-faults.js';

const MAX_LISTED_VIOLATIONS = 10;

const formatRow = (count: number, label: string) => `${String(count).padStart(6)}  ${label}`;

const groupViolations = (report: Report) => ({
  'effects repeated': report.repeated,
  'effects lost': report.lost,
  hangs: report.hangs,
  'malformed requests': report.malformed,
  'runs with a wrong status or answer': report.wrongAnswers,
  'workers that exited unexpectedly': report.crashes,
});

export const hasPassed = (report: Report) => Object.values(groupViolations(report)).flat().length === 0;

export function renderReport(report: Report): string {
  const faults = Object.entries(report.faults);
  const boundaries = Object.entries(report.boundaries);
  const testedBoundaries = boundaries.filter(([, kills]) => kills > 0);
  const { done, notDone } = report.resolved;
  return [
    `Commit boundaries: ${boundaries.length} reached, ${testedBoundaries.length} tested with kill -9`,
    ...boundaries.map(([name, kills]) => formatRow(kills, name)),
    '',
    `Faults: ${faults.reduce((sum, [, count]) => sum + count, 0)}`,
    ...faults.map(([name, count]) => formatRow(count, name)),
    '',
    `${report.runs} runs, ${report.effects} effects, ${report.recoveries} recoveries`,
    `Calls in doubt: ${done} resolved as done, ${notDone} as not done`,
    `Runs retried after three recoveries in a row with no new call: ${report.retried}`,
    '',
    ...Object.entries(groupViolations(report)).flatMap(([label, violations]) => [
      formatRow(violations.length, label),
      ...violations.slice(0, MAX_LISTED_VIOLATIONS).map((violation) => `          ${violation}`),
    ]),
  ].join('\n');
}
