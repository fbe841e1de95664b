import { type ReportOptions, readReport } from '../report/read-report.js';
import { findBatch } from './batches.js';
import type { ClientContext } from './context.js';
import { requireRun } from './runs.js';

/** With `withResults`, the report includes the result of each successful call. */
export async function getReport(context: ClientContext, id: string, options: ReportOptions, withResults = false) {
  for (const reportedId of [id, options.against]) {
    if (reportedId !== undefined && !(await findBatch(context, reportedId))) await requireRun(context, reportedId);
  }
  return readReport(context.journal, id, options, withResults);
}

export async function renderReportPage(context: ClientContext, id: string, options: ReportOptions): Promise<string> {
  const { renderPage } = await import('../report/page/page.js');
  return renderPage(await getReport(context, id, options));
}
