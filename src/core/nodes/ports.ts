import { isObject, valueAt } from '../json.ts';
import { isExpression, type Scope } from './scope.ts';
import { aiPackage, basePackage, type Port, packageOf, shortName, type Variant } from './types.ts';

// n8n describes these ports with JavaScript. Here they are functions of the parameters in effect, which
// give undefined where the answer is only known at run time.

type Ports = (get: (path: string) => unknown, version: number) => (Port | false)[] | undefined;

const mostPorts = 1000;

const main: Port = { type: 'main' };
const tools: Port = { type: 'ai_tool', label: 'Tool' };
const memory: Port = { type: 'ai_memory', label: 'Memory', single: true };
const parser: Port = { type: 'ai_outputParser', label: 'Output Parser', single: true };
const needed = (type: string, label: string): Port => ({ type, label, required: true, single: true });
const model = needed('ai_languageModel', 'Model');
const fallbackModel = needed('ai_languageModel', 'Fallback Model');
const documents = needed('ai_document', 'Document');
const splitter = needed('ai_textSplitter', 'Text Splitter');

const labelled = (...labels: unknown[]): Port[] =>
  labels.map((label) => ({ type: 'main', label: typeof label === 'string' && label ? label : undefined }));
const listed = (value: unknown): unknown[] => (Array.isArray(value) ? value.slice(0, mostPorts) : []);
const labelsOf = (items: unknown, key: string) =>
  labelled(...listed(items).map((item) => valueAt(item, key)));
const isOneOf = (value: unknown, ...choices: string[]) => choices.includes(value as string);

function repeated(port: Port, amount: unknown): Port[] | undefined {
  const length = typeof amount === 'object' ? Number.NaN : Number(amount);
  return length >= 0 && length <= mostPorts ? Array.from({ length }, () => port) : undefined;
}

const declared = (ports: unknown): Port[] =>
  listed(ports)
    .filter(isObject)
    .flatMap(({ type }) => (typeof type === 'string' ? { type } : []));

const agentParts = (get: Parameters<Ports>[0]) => [
  model,
  get('needsFallback') === true && fallbackModel,
  memory,
  tools,
  get('hasOutputParser') !== false && parser,
];

const firstAgent: Ports = (get) => {
  const kind = get('agent');
  return [
    main,
    model,
    !isOneOf(kind, 'reActAgent', 'planAndExecuteAgent') && memory,
    kind !== 'sqlAgent' && tools,
    kind !== 'sqlAgent' && get('hasOutputParser') !== false && parser,
  ];
};

const vendor: Ports = (get) => [main, get('resource') === 'text' && get('operation') === 'message' && tools];
const loader: Ports = (get) => [(get('textSplittingMode') ?? 'custom') === 'custom' && splitter];

const inputs: Record<string, Ports> = {
  merge: (get) => repeated(main, get('numberInputs') || 2),
  evaluation: (get) => [
    main,
    get('operation') === 'setMetrics' &&
      isOneOf(get('metric'), 'correctness', 'helpfulness') && { ...model, required: undefined },
  ],
  agent: (get, version) => (version < 2 ? firstAgent(get, version) : [main, ...agentParts(get)]),
  agentTool: agentParts,
  microsoftAgent365Trigger: agentParts,
  chainLlm: (get) => [
    main,
    model,
    get('needsFallback') === true && fallbackModel,
    get('hasOutputParser') !== false && parser,
  ],
  chainSummarization: (get) =>
    get('operationMode') === 'documentLoader'
      ? [main, model, documents]
      : [main, model, get('chunkingMode') === 'advanced' && { ...splitter, required: undefined }],
  openAi: (get) => {
    if (get('resource') === 'assistant' && get('operation') === 'message') {
      return [main, tools, get('memory') !== 'threadId' && memory];
    }
    const isChat = get('resource') === 'text' && isOneOf(get('operation'), 'message', 'response');
    return [main, isChat && get('hideTools') !== 'hide' && tools];
  },
  alibabaCloud: vendor,
  anthropic: vendor,
  googleGemini: vendor,
  minimax: vendor,
  moonshot: vendor,
  ollama: vendor,
  code: (get) => declared(get('inputs.input')),
  documentDefaultDataLoader: loader,
  documentGithubLoader: loader,
  outputParserStructured: (get) => [Boolean(get('autoFix')) && model],
  chatTrigger: (get) => [get('options.loadPreviousSession') === 'memory' && needed('ai_memory', 'Memory')],
  chat: (get) => [main, Boolean(get('options.memoryConnection')) && memory],
  modelSelector: (get) => repeated(model, get('numberInputs') || 2),
  guardrails: (get, version) => {
    const asksModel = ['nsfw', 'topicalAlignment', 'custom', 'jailbreak'].some((name) =>
      get(`guardrails.${name}`),
    );
    return [main, (version < 2 ? get('operation') !== 'sanitize' : asksModel) && model];
  },
  vectorStore: (get) => {
    const mode = get('mode');
    const reranks = isOneOf(mode, 'load', 'retrieve', 'retrieve-as-tool') && Boolean(get('useReranker'));
    return [
      needed('ai_embedding', 'Embedding'),
      reranks && needed('ai_reranker', 'Reranker'),
      isOneOf(mode, 'insert', 'load', 'update') && main,
      mode === 'insert' && documents,
    ];
  },
};

const outputs: Record<string, Ports> = {
  webhook: (get) => labelled(...listed([get('httpMethod')].flat())),
  respondToWebhook: (get, version) =>
    version === 1.3 || get('enableResponseOutput') ? labelled('Input Data', 'Response') : [main],
  switch: (get, version) => {
    if (get('mode') === 'expression')
      return repeated(main, get(version < 3 ? 'outputsAmount' : 'numberOutputs'));
    const rules = labelsOf(get(version < 3 ? 'rules.rules' : 'rules.values'), 'outputKey');
    return get('options.fallbackOutput') === 'extra' ? [...rules, ...labelled('Fallback')] : rules;
  },
  evaluation: (get) => (get('operation') === 'checkIfEvaluating' ? labelled('Evaluation', 'Normal') : [main]),
  sentimentAnalysis: (get) => {
    const categories = get('options.categories') ?? 'Positive, Neutral, Negative';
    if (typeof categories !== 'string' || isExpression(categories)) return undefined;
    return labelled(...categories.split(',', mostPorts).map((name) => name.trim()));
  },
  textClassifier: (get) => [
    ...labelsOf(get('categories.categories'), 'category'),
    ...(get('options.fallback') === 'other' ? labelled('Other') : []),
  ],
  code: (get) => declared(get('outputs.output')),
  guardrails: (get) => ((get('operation') ?? 'classify') === 'classify' ? labelled('Pass', 'Fail') : [main]),
  vectorStore: (get) => {
    const mode = get('mode');
    return [mode === 'retrieve' ? { type: 'ai_vectorStore' } : mode === 'retrieve-as-tool' ? tools : main];
  },
};

/** The ports on one side of a node, leaving out the error output; undefined where they are not known. */
export function portsOf(
  side: 'inputs' | 'outputs',
  node: { type: string; typeVersion?: number },
  variant: Variant,
  scope: Scope,
): Port[] | undefined {
  const fixed = variant[side];
  if (fixed !== 'computed') return fixed;
  const origin = packageOf(node.type);
  if (origin !== basePackage && origin !== aiPackage) return undefined;
  const name = /vectorStore/i.test(node.type) ? 'vectorStore' : shortName(node.type);
  const compute = (side === 'inputs' ? inputs : outputs)[name];
  return compute?.((path) => scope.value(path), node.typeVersion ?? 1)?.filter((port) => port !== false);
}
