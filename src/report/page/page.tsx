import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { renderToString } from 'preact-render-to-string';
import { escapeControls } from '../../base/wording.js';
import type { Report } from '../report.js';
import { BatchTimeline } from './batch-timeline.js';
import { Code } from './code.js';
import { Cost } from './cost.js';
import { Coverage } from './coverage.js';
import { Effects } from './effects.js';
import { Findings } from './findings.js';
import { clip, instant, label } from './format.js';
import { anchorOf, Section } from './parts.js';
import { Timeline } from './timeline.js';
import { Value } from './values.js';
import { Verdict } from './verdict.js';

// A browser hashes the style sheet after it has turned Windows line ends into plain ones.
const STYLE = readFileSync(new URL('style.css', import.meta.url), 'utf8').replaceAll('\r', '');
const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');

/** The page has no script, and may load nothing. */
const POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; form-action 'none'`;

const MOST_INPUT = 1000;

export function renderPage(report: Report): string {
  return `<!doctype html>\n${escapeControls(renderToString(<Page report={report} />).replaceAll('\r\n', '\n'))}\n`;
}

function Page({ report }: { report: Report }) {
  const title = label(report.job.replaceAll('-', ' '));
  const sections = Object.entries({
    Findings: <Findings report={report} />,
    Coverage: <Coverage report={report} />,
    Timeline: report.kind === 'run' ? <Timeline report={report} /> : <BatchTimeline report={report} />,
    'Code and output': <Code report={report} />,
    Effects: <Effects report={report} />,
    'Tokens and cost': <Cost report={report} />,
  });
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title}: ${report.id}`}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLE }} />
      </head>
      <body>
        <header>
          <h1>{title}</h1>
          <About report={report} />
        </header>
        <main>
          <Verdict report={report} />
          <nav class="screen">
            {sections.map(([name]) => (
              <a href={`#${anchorOf(name)}`}>{name}</a>
            ))}
          </nav>
          {sections.map(([name, content]) => (
            <Section title={name}>{content}</Section>
          ))}
        </main>
        <footer class="muted">Made by durable-ptc from its journal on {instant(report.reportedAt)}.</footer>
      </body>
    </html>
  );
}

function About({ report }: { report: Report }) {
  const input = JSON.stringify(report.kind === 'run' ? report.input : {});
  return (
    <>
      <p class="muted">
        {label(report.kind)} <code>{report.id}</code> · as of {instant(report.asOf)}
        {report.pinned && ' · pinned script'}
      </p>
      {input.length > MOST_INPUT ? (
        <code>{clip(input, MOST_INPUT)}</code>
      ) : (
        input !== '{}' && <Value value={JSON.parse(input)} />
      )}
    </>
  );
}
