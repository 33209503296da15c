import { CliError } from './errors.ts';
import { readAsset } from './installation.ts';
import { didYouMean } from './suggest.ts';
import type { WorkflowDocument } from './workflows/types.ts';

export const templates = [
  {
    name: 'lead-capture',
    summary: 'A webhook that checks a lead and answers the caller',
    setup: 'Runs as it is. Add a node after "Accept" to store the lead.',
  },
  {
    name: 'scheduled-sync',
    summary: 'Copies records from one HTTP API to another every hour',
    setup: 'Set the URLs of "Fetch records" and "Store record".',
  },
  {
    name: 'error-notification',
    summary: 'Posts a message when another workflow fails',
    setup: 'Set the URL of "Notify", publish (n8n 2 only), and name it in settings.errorWorkflow of others.',
  },
  {
    name: 'ai-chat',
    summary: 'An agent with memory that answers {"message", "sessionId"} on a webhook',
    setup: 'Give "Model" an openAiApi credential.',
  },
];

export const templateNames: readonly string[] = templates.map(({ name }) => name);

export function readTemplate(name: string): WorkflowDocument {
  if (!templateNames.includes(name)) {
    throw new CliError(
      'not_found',
      `There is no template "${name}".`,
      `${didYouMean(name, templateNames)}The templates are ${templateNames.join(', ')}.`,
    );
  }
  return JSON.parse(readAsset(`templates/workflows/${name}.json`).toString());
}

/** A short reference to workflow JSON, as Markdown. */
export const readGuide = (): string => readAsset('templates/guide.md').toString();
