import { defineHandler } from '../../core/command.ts';
import { readGuide, readTemplate, templates } from '../../core/templates.ts';

export const list = defineHandler({
  run: () => templates,
  columns: [{ key: 'name' }, { key: 'summary' }, { key: 'setup' }],
  idOf: ({ name }) => name,
});

export const get = defineHandler({
  run: ({ name }: { name: string }) => readTemplate(name),
  view: (workflow) => JSON.stringify(workflow, null, 2),
});

export const guide = defineHandler({ run: readGuide, view: (text) => text });
