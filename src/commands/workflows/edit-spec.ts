import { defineCommand } from '../../core/command.ts';
import { bodyFields, workflowArgument } from '../kit/fields.ts';
import { saveFields } from './fields.ts';

/** Over MCP the list of operations says all that these flags can. */
const flag = (placeholder: string, help: string) =>
  ({ type: 'list', placeholder, help, mcp: false }) as const;

export const edit = defineCommand({
  path: ['workflows', 'edit'],
  summary: 'Change parts of a workflow in one step, and leave the rest as it is',
  details:
    'Either all operations are saved or none. A rename also updates connections, expressions and code. ' +
    'Flags name nodes as they are called before the edit. A published workflow gets a draft, as with update.',
  examples: [
    'workflows edit orders --node "Fetch price" --set options.timeout=5000',
    `workflows edit orders --rename-node "Fetch price=Get price" --connect 'If:1->Notify' --dry-run`,
    `workflows edit orders --data '[{"op":"replace","node":"Code","path":"jsCode","find":"> 10","with":"> 20"}]'`,
  ],
  effect: 'write',
  toolset: 'core',
  input: {
    workflow: workflowArgument,
    data: {
      ...bodyFields.data,
      help:
        'List of operations, each with "op": set or setProperty {node,path,value}, unset or unsetProperty {node,path}, ' +
        'replace {node,path,find,with}, setSetting {key,value}, unsetSetting {key}, addNode {node:{...}}, ' +
        'removeNode, disableNode or enableNode {node}, renameNode {node,to}, connect or disconnect {from,to,output?,input?,type?}',
    },
    file: { ...bodyFields.file, mcp: false, help: 'JSON or YAML file with that list; - is stdin' },
    node: {
      type: 'string',
      placeholder: 'NAME',
      mcp: false,
      help: 'The node that --set, --unset and --property are about',
    },
    set: flag('[NODE.]PATH=VALUE', 'Set a parameter'),
    unset: flag('[NODE.]PATH', 'Remove a parameter'),
    property: flag('[NODE.]KEY=VALUE', 'Set a property of the node itself, such as retryOnFail'),
    setting: flag('KEY=VALUE', "Set one of the workflow's settings"),
    unsetSetting: flag('KEY', 'Return a setting to its default'),
    addNode: flag('JSON', 'Add a node'),
    removeNode: flag('NODE', 'Remove a node and its connections'),
    renameNode: flag('OLD=NEW', 'Rename a node'),
    disable: flag('NODE', 'Disable a node'),
    enable: flag('NODE', 'Enable a node'),
    connect: flag(
      "'FROM[:N]->TO[:N]'",
      'Connect an output to an input; end with @ai_tool or the like for another type',
    ),
    disconnect: flag("'FROM[:N]->TO[:N]'", 'Remove a connection'),
    ...saveFields,
  },
  load: () => import('./edit.ts'),
});
