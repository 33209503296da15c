import type { Context } from '../../core/context.ts';
import type { JsonObject } from '../../core/json.ts';
import { perform, route } from '../../core/resources/resource.ts';
import { someOf } from '../../core/text.ts';
import type { Screen } from '../../core/view.ts';
import type { Maybe } from './handlers.ts';

interface Section {
  title: string;
  description: string;
  recommendation: string;
  location?: JsonObject[];
  settings?: JsonObject;
}

type Finding = Section & { risk: string; instance?: string };

/** n8n gives an object of reports, or `[]` where it found nothing. This gives one list in both cases. */
export async function run(
  input: { categories: Maybe<string[]>; daysAbandoned: Maybe<number> },
  ctx: Context,
) {
  const additionalOptions = { categories: input.categories, daysAbandonedWorkflow: input.daysAbandoned };
  const reports = await perform<Record<string, { risk: string; sections: Section[] }>>(
    await ctx.n8n(),
    'audits',
    {
      ...route`POST /audit`,
      effect: 'read',
      summary: 'run the audit',
      body: { additionalOptions },
    },
  );
  return Object.values(reports).flatMap(({ risk, sections }) =>
    sections.map((section): Finding => ({ risk, ...section })),
  );
}

const placeName = ({ name, workflowName, nodeName, nodeType, filePath }: JsonObject) =>
  workflowName ? `${workflowName} > ${nodeName}` : String(name ?? nodeType ?? filePath);

const placesOf = ({ location = [] }: Finding) => location.map(placeName);

export const columns = [
  { key: 'risk' },
  { key: 'title' },
  { key: 'where', value: (finding: Finding) => placesOf(finding).join(', ') },
  { key: 'recommendation' },
];

export function view(findings: Finding[], { color }: Screen): string {
  const paragraphs = findings.map((finding) =>
    [
      `${color.bold(finding.title)} ${color.dim(`(${[finding.instance, finding.risk].filter(Boolean).join(', ')})`)}`,
      finding.description,
      someOf(placesOf(finding), 20),
      finding.settings && JSON.stringify(finding.settings),
      finding.recommendation && color.dim(finding.recommendation),
    ]
      .filter(Boolean)
      .join('\n  '),
  );
  return paragraphs.join('\n\n') || 'The audit found nothing.';
}
