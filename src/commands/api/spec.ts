import { defineCommand } from '../../core/command.ts';
import { bodyFields } from '../kit/fields.ts';

export const commands = [
  defineCommand({
    path: ['api'],
    summary: "Call any route of n8n's public API",
    details:
      'GET and HEAD are reads. Any other method counts as destructive, and gets none of the care of the ' +
      'other commands: no snapshot, no draft, no check of the result.',
    examples: [
      'api GET /workflows --query limit=5',
      `api GET /tags --paginate --jq '.[].name'`,
      `api POST /tags --data '{"name":"billing"}' --yes`,
    ],
    effect: 'read',
    toolset: 'admin',
    input: {
      method: {
        type: 'string',
        positional: true,
        required: true,
        choices: ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'],
        raises: 'destructive',
        raisesUnless: ['GET', 'HEAD'],
        help: 'HTTP method',
      },
      path: { type: 'string', positional: true, required: true, help: 'Path below /api/v1' },
      query: { type: 'list', placeholder: 'NAME=VALUE', help: 'Query parameter' },
      ...bodyFields,
      paginate: { type: 'boolean', help: 'Follow every page of a GET, and print the items' },
    },
    load: () => import('./call.ts'),
  }),
];
