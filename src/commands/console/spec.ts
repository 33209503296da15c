import { defineCommand } from '../../core/command.ts';
import { config } from '../trigger/spec.ts';

export const commands = [
  defineCommand({
    path: ['workflows', 'graph'],
    summary: 'Draw a workflow or an execution: an outline, SVG, Mermaid or DOT',
    details:
      'With --execution it draws the workflow as it was when it ran, and each node shows its result. ' +
      'Sticky notes are left out.',
    examples: [
      'workflows graph "Lead capture"',
      'workflows graph flow.json -o mermaid',
      'workflows graph --execution 42 -o svg',
    ],
    effect: 'read',
    toolset: 'triage',
    formats: ['svg', 'mermaid', 'dot'],
    input: {
      workflow: {
        type: 'string',
        positional: true,
        placeholder: 'WORKFLOW|FILE',
        complete: 'workflow',
        path: 'read',
        help: 'Workflow id or exact name, or a file; - is stdin',
      },
      execution: { type: 'string', short: 'e', placeholder: 'ID', help: 'Colour it by this execution' },
      live: { type: 'boolean', help: 'Draw the published version, not the draft' },
    },
    load: () => import('./graph.ts'),
  }),
  defineCommand({
    path: ['console'],
    summary: 'Open instances, triggers and health in the browser',
    details:
      'It listens on 127.0.0.1 until Ctrl-C, and serves only the printed URL, whose token is new at each start. ' +
      'It fires no schedule by itself: `trigger serve --console` does both.',
    examples: ['console', 'console --port 5680 --no-open', 'console --config triggers.yaml'],
    effect: 'write',
    peopleOnly: true,
    toolset: false,
    local: true,
    live: true,
    input: {
      port: { type: 'integer', help: 'Port to listen on (default: any free one)' },
      open: { type: 'boolean', default: true, help: 'Print the URL, and start no browser' },
      config,
    },
    load: () => import('./serve.ts'),
  }),
];
