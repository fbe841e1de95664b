import { Client, Connection } from '@temporalio/client';
import { expect, inject, onTestFinished, test } from 'vitest';
import { firingTimes, parseCron, toScheduleSpec } from '../../src/client/schedules/cron.js';
import { checkDaylightSaving } from '../../src/client/schedules/daylight-saving.js';
import { unique } from '../support/harness.js';

const NOW = Date.parse('2027-01-01');
const check = (cron, zone) => checkDaylightSaving(parseCron(cron, zone), NOW);

test.for([
  ['30 2 * * *', 'America/New_York', '2027-03-14, and 02:30 never comes', '30 3 * * *'],
  ['30 1 * * *', 'America/New_York', '2027-11-07, and 01:30 comes twice', '30 3 * * *'],
  ['0 1 * * *', 'Europe/London', '2027-03-28, and 01:00 never comes', '0 2 * * *'],
  ['0 2 * * SUN', 'Europe/Berlin', '2027-03-28, and 02:00 never comes', '0 3 * * 0'],
  ['@daily', 'America/Santiago', '00:00 never comes', '0 1 * * *'],
  ['45 1 * * *', 'Australia/Lord_Howe', '01:45 comes twice', '45 2 * * *'],
  ['0 2 1 * *', 'Australia/Sydney', '-01, and 02:00', '0 3 1 * *'],
])(
  '"%s" in %s is rejected because of daylight saving, and the error suggests another time',
  ([cron, zone, message, suggestion]) => {
    expect(() => check(cron, zone)).toThrow(message);
    expect(() => check(cron, zone)).toThrow(`Use "${suggestion}"`);
  },
);

test.for([
  ['0 2 * *', 'UTC', 'five fields'],
  ['0 2 * * * *', 'UTC', 'five fields'],
  ['61 2 * * *', 'UTC', '61'],
  ['0 2 L * *', 'UTC', 'does not support L'],
  ['0 2 * * 1#2', 'UTC', 'does not support L'],
  ['0 2 30 2 *', 'UTC', 'cannot be used'],
  ['0 2 * * *', 'London', 'not a time zone'],
  ['0 2 * * *', '+01:00', 'not a time zone'],
])('"%s" in %s is rejected as invalid', ([cron, zone, message]) => {
  expect(() => parseCron(cron, zone)).toThrow(message);
});

test.for([
  ['0 2 * * *', 'Europe/London', '2027-01-01', '2028-01-01', 365],
  ['0 3 * * *', 'America/New_York', '2027-01-01', '2028-01-01', 365],
  ['0 0 * * *', 'America/New_York', '2027-01-01', '2028-01-01', 365],
  ['30 2 * * MON-FRI', 'America/New_York', '2027-01-01', '2028-01-01', 261],
  ['30 2 * * *', 'Asia/Kolkata', '2027-01-01', '2028-01-01', 365],
  ['0 9 13 * 5', 'UTC', '2027-01-01', '2028-01-01', 64],
  ['0 9 * JUL,DEC WED,7', 'UTC', '2027-01-01', '2028-01-01', 17],
  ['15 * * * *', 'Europe/Berlin', '2027-03-27', '2027-03-29', 48],
  ['*/30 * * * *', 'Europe/Berlin', '2027-10-30', '2027-11-01', 97],
  ['*/20 0 12 * * * *', 'UTC', '2027-01-01', '2027-01-03', 6],
] as const)('Temporal fires "%s" in %s at the same times as a backfill', async ([text, zone, from, to, count]) => {
  check(text, zone);
  const cron = parseCron(text, zone);
  const connection = await Connection.connect({ address: inject('temporalAddress') });
  const handle = await new Client({ connection }).schedule.create({
    scheduleId: unique('schedule'),
    spec: toScheduleSpec(cron),
    action: { type: 'startWorkflow', workflowType: 'none', taskQueue: 'none' },
    state: { paused: true },
  });
  onTestFinished(() => handle.delete().finally(() => connection.close()));

  const { startTime } = await connection.workflowService.listScheduleMatchingTimes({
    namespace: 'default',
    scheduleId: handle.scheduleId,
    startTime: { seconds: (Date.parse(from) / 1000 - 1) as any },
    endTime: { seconds: (Date.parse(to) / 1000) as any },
  });
  const times = [...firingTimes(cron, new Date(from), new Date(to))];
  expect(times).toEqual(startTime.map(({ seconds }) => new Date(Number(seconds) * 1000)));
  expect(times).toHaveLength(count);
});
