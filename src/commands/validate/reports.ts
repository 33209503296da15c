import { isAbsolute, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { count, oneLine, printable, printableJson } from '../../core/text.ts';
import { type Rule, rules, type Severity } from '../../core/validate/rules.ts';
import { version } from '../../core/version.ts';
import type { Screen } from '../../core/view.ts';

export interface ReportedFinding {
  rule: Rule;
  severity: Severity;
  node?: string | undefined;
  message: string;
  suggestion: string;
  line?: number | undefined;
  /** Named where the file holds several. */
  workflow?: string | undefined;
  fixable?: boolean | undefined;
}

export interface FileReport {
  file: string;
  /** Of a workflow on an instance; `file` is then its name. */
  id?: string | undefined;
  findings: ReportedFinding[];
}

const subjectOf = ({ workflow, node }: ReportedFinding) => [workflow, node].filter(Boolean).join(' > ');

function summary(reports: FileReport[]): string {
  const findings = reports.flatMap((report) => report.findings);
  const amount = (wanted: Severity) => findings.filter(({ severity }) => severity === wanted).length;
  const checked = count(reports.length, reports[0]?.id || reports.length === 0 ? 'workflow' : 'file');
  const fixable = findings.filter((finding) => finding.fixable && finding.line).length;
  if (amount('error') + amount('warning') === 0) return `No errors or warnings in ${checked}.`;
  const offer = fixable > 0 ? ` \`n8nctl workflows fix\` repairs ${fixable}.` : '';
  return `${count(amount('error'), 'error')} and ${count(amount('warning'), 'warning')} in ${checked}.${offer}`;
}

export function forPeople(reports: FileReport[], { color }: Screen): string {
  const paints = { error: color.red, warning: color.yellow, info: color.cyan };
  const entry = (place: string, finding: ReportedFinding) => {
    const { severity, rule, message, suggestion, line } = finding;
    const subject = subjectOf(finding);
    const head = `${color.bold(oneLine(line ? `${place}:${line}` : place))}: ${paints[severity](severity)}`;
    const body = `${subject && ` in "${oneLine(subject)}"`}: ${oneLine(message)} ${color.dim(`(${rule})`)}`;
    return `${head}${body}\n  ${oneLine(suggestion)}`;
  };
  const entries = reports.flatMap(({ file, id, findings }) =>
    findings.map((finding) => entry(id ? `${file} (${id})` : file, finding)),
  );
  return [...entries, ...(entries.length > 0 ? [''] : []), summary(reports)].join('\n');
}

function fullText(finding: ReportedFinding): string {
  const subject = subjectOf(finding);
  return `${subject && `${subject}: `}${finding.message} ${finding.suggestion}`;
}

/** GitHub Actions workflow commands, one on each line. */
export function forGithub(reports: FileReport[]): string {
  const data = (text: string) => printable(text.replace(/[%\r\n]/g, encodeURIComponent));
  const property = (text: string) => data(text).replace(/[:,]/g, encodeURIComponent);
  const lines = reports.flatMap(({ file, findings }) =>
    findings.map((finding) => {
      const { severity, rule, line = 1 } = finding;
      const command = severity === 'info' ? 'notice' : severity;
      return `::${command} file=${property(file)},line=${line},title=${rule}::${data(fullText(finding))}`;
    }),
  );
  return lines.join('\n');
}

const uriOf = (file: string) =>
  isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join('/');

export function forSarif(reports: FileReport[]): string {
  const results = reports.flatMap(({ file, findings }) =>
    findings.map((finding) => ({
      ruleId: finding.rule,
      level: finding.severity === 'info' ? 'note' : finding.severity,
      message: { text: fullText(finding) },
      locations: [
        {
          physicalLocation: {
            artifactLocation: { uri: uriOf(file) },
            region: { startLine: finding.line ?? 1 },
          },
        },
      ],
    })),
  );
  const described = Object.entries(rules).map(([id, text]) => ({ id, shortDescription: { text } }));
  const log = {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'n8nctl', version, rules: described } }, results }],
  };
  return printableJson(JSON.stringify(log, null, 2));
}
