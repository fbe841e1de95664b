import { type ReportOptions, readReport } from '../report/read-report.js';
import type { Report } from '../report/report.js';
import { findBatch } from './batches.js';
import type { ClientContext } from './context.js';
import { requireOrder } from './runs.js';

/** `results` adds what each successful call returned, which a page has no use for. */
export async function report(
  desk: ClientContext,
  id: string,
  options: ReportOptions,
  results: boolean,
): Promise<Report> {
  for (const each of [id, options.against]) {
    if (each !== undefined && !(await findBatch(desk, each))) await requireOrder(desk, each);
  }
  return readReport(desk.journal, id, options, results);
}

export async function reportPage(desk: ClientContext, id: string, options: ReportOptions): Promise<string> {
  const { renderPage } = await import('../report/page/page.js');
  return renderPage(await report(desk, id, options, false));
}
