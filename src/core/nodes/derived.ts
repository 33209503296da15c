import { longText, type NodeType, type Parameter, type Variant } from './types.ts';

// n8n makes two more types out of many nodes when it starts: a tool for agents, and a step of human review.

const toolOutput = [{ type: 'ai_tool' }];

function asTool(variant: Variant): Variant {
  const has = (name: string) => variant.parameters.some((parameter) => parameter.name === name);
  const description: Parameter = { name: 'toolDescription', default: longText, required: true };
  const added: Parameter[] =
    has('resource') || has('operation')
      ? [
          {
            name: 'descriptionType',
            type: 'options',
            default: 'auto',
            options: ['auto', 'manual'],
            literal: true,
          },
          { ...description, show: { descriptionType: ['manual'] } },
        ]
      : [description];
  const parameters = has('toolDescription') ? variant.parameters : [...added, ...variant.parameters];
  return { ...variant, inputs: [], outputs: toolOutput, parameters };
}

function asReview(variant: Variant): Variant {
  const waiting = variant.parameters.find(({ options }) => options?.includes('sendAndWait'));
  const fixed: Parameter[] = [
    { name: 'message', default: longText, required: true },
    { name: 'resource', type: 'hidden', default: waiting?.show?.resource?.[0] },
    { name: 'operation', type: 'hidden', default: 'sendAndWait' },
    { name: 'responseType', type: 'hidden', default: 'approval' },
  ];
  const kept = variant.parameters.filter(({ name }) => !fixed.some((parameter) => parameter.name === name));
  const inputs = [{ type: 'ai_tool', label: 'Tool', required: true as const }];
  return { ...variant, inputs, outputs: toolOutput, parameters: [...fixed, ...kept] };
}

export const derive = (base: NodeType, suffix: 'Tool' | 'HitlTool'): NodeType => ({
  ...base,
  type: base.type + suffix,
  label: `${base.label} ${suffix === 'Tool' ? 'Tool' : 'Review'}`,
  trigger: undefined,
  derived: undefined,
  variants: base.variants.map(suffix === 'Tool' ? asTool : asReview),
});
