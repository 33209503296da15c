import { chain, link, node, schedule, set, webhook } from '../support/workflows.ts';

const ai = (name, type, version, parameters = {}) =>
  node(name, `@n8n/n8n-nodes-langchain.${type}`, version, parameters);
const wire = (name, type, index = 0) => ({ [type]: [[{ node: name, type, index }]] });
const hook = (parameters = {}) => webhook('case', { responseMode: 'lastNode', ...parameters });

/** A webhook, then these nodes. */
export const after = (...nodes) => chain('Case', [hook(), ...nodes]);
export const value = (text) => after(set('Step', { a: text }));
export const code = (jsCode) => after(node('Step', 'code', 2, { jsCode }));
export const cron = (expression) =>
  chain('Case', [schedule({ field: 'cronExpression', expression }), set('Step', { a: 'b' })]);

export function changed(workflow, change) {
  change(workflow);
  return workflow;
}

const respond = () => node('Step', 'respondToWebhook', 1.1, { options: {} });
const check = () => node('Step', 'if', 2.2, { conditions: { conditions: [], combinator: 'and' } });
const loop = () => node('Step', 'splitInBatches', 3, { options: {} });

/** An agent, with the sub-nodes given as [node, connection type]. */
export const agent = (...parts) =>
  changed(after(ai('Step', 'agent', 2.2, { promptType: 'define', text: 'Hi' })), (workflow) => {
    for (const [part, type] of parts) {
      workflow.nodes.push(part);
      workflow.connections[part.name] = wire('Step', type);
    }
  });
export const model = (name = 'Model') => [ai(name, 'lmChatOpenAi', 1.2), 'ai_languageModel'];

/** By name: [the rule of the one error, the workflow]. test/real checks that n8n refuses or fails each. */
export const errors = {
  'two nodes of one name': ['duplicate-name', changed(value('b'), (w) => w.nodes.push(set('Step', {})))],
  'two nodes of one id': [
    'duplicate-id',
    changed(value('b'), (w) => Object.assign(w.nodes[1], { id: w.nodes[0].id })),
  ],
  'a connection to nowhere': [
    'dangling-connection',
    changed(value('b'), (w) => w.connections.Webhook.main[0].push(link('Gone'))),
  ],
  'a connection from nowhere': [
    'dangling-connection',
    changed(value('b'), (w) => Object.assign(w.connections, { Gone: wire('Step', 'main') })),
  ],
  'targets that are not nested': [
    'structure',
    changed(value('b'), (w) => Object.assign(w.connections.Webhook, { main: [link('Step')] })),
  ],
  'a misspelt type': ['unknown-type', after(node('Step', 'httpReqest', 4.2))],
  'a version between two real ones': ['unknown-version', after(node('Step', 'set', 2.7))],
  'a required parameter left out': ['required-parameter', after(node('Step', 'httpRequest', 4.2))],
  'a misspelt mode': ['invalid-option', after(node('Step', 'dateTime', 2, { operation: 'getCurentDate' }))],
  'an object for a list': [
    'parameter-type',
    after(node('Step', 'sort', 1, { sortFieldsUi: { sortField: { fieldName: 'a' } } })),
  ],
  'an object for text': ['parameter-type', after(node('Step', 'httpRequest', 4.2, { url: { href: 'x' } }))],
  'no trigger': ['no-trigger', chain('Case', [set('First', {}), set('Step', {})])],
  'a webhook with no responder': [
    'responder-missing',
    chain('Case', [hook({ responseMode: 'responseNode' }), set('Step', {})]),
  ],
  'a responder that is not waited for': ['responder-unused', after(respond())],
  'an agent without a model': ['sub-node', agent()],
  'a lost closing brace': ['unbalanced-braces', value('={{ $json.a }')],
  'broken JavaScript': ['expression-syntax', value('={{ $json.a + }}')],
  'nested braces that end an expression': ['expression-syntax', value('={{ JSON.stringify({a: {b: 1}}) }}')],
  'a statement as an expression': ['expression-syntax', value('={{ const a = 1; a }}')],
  'a forbidden member': ['expression-syntax', value('={{ $json.body.constructor }}')],
  'an expression that names no node': ['unknown-node-reference', value("={{ $('Gone').item.json.a }}")],
  'code that names no node': ['unknown-node-reference', code('return $(`Gone`).all();')],
  'broken code': ['code-syntax', code('return [{ json: { a: 1 }];')],
  'code with a } too early': ['code-syntax', code('const a = 1;\n}\nif (a) {\nreturn [];')],
  'a cron with a question mark': ['invalid-cron', cron('0 0 12 ? * MON')],
};

/** By name: [the rule of the one warning, the workflow]. n8n publishes and runs each without a failure. */
export const warnings = {
  'a node that is cut off': ['unreachable', changed(value('b'), (w) => w.nodes.push(set('Aside', {})))],
  'a third output of If': [
    'output-index',
    changed(after(check(), set('Last', {})), (w) => w.connections.Step.main.unshift([link('Last')], [])),
  ],
  'a loop that is not closed': [
    'loop-not-closed',
    changed(after(loop(), set('Last', {})), (w) => w.connections.Step.main.unshift([])),
  ],
  'a lost opening brace': ['unbalanced-braces', value('={ $json.a }}')],
  'a missing equals sign': ['missing-equals', value('{{ $json.a }}')],
  'a parameter that does not exist': ['ignored-parameter', after(node('Step', 'limit', 1, { maxItem: 2 }))],
  'a newer version': ['unknown-version', after(node('Step', 'limit', 7))],
  'a missing node inside try': [
    'unknown-node-reference',
    code("try { $('Gone').all(); } catch {}\nreturn [{ a: 1 }];"),
  ],
  'a typed key': ['secret-in-parameter', value(`ghp_${'a1B2'.repeat(9)}`)],
};

/** What looks wrong to a simpler check, and works. */
export const sound = {
  'an expression that runs to the end': value('={{ $json.body'),
  'a trailing semicolon': value('={{ $json.a; }}'),
  'an object in an expression': value('={{ { a: { b: 1 } } }}'),
  'text after an equals sign': value('=plain'),
  'nested JSON around an expression': value('={"a": {"b": {{ 1 + 1 }}}}'),
  'a template of another system': value('Dear {{ first_name }}'),
  'a quote in a node name': after(set("Ada's", {}), set('Step', { a: "={{ $('Ada\\'s').first().json.a }}" })),
  'await and return in code': code('await null;\nreturn [{ a: "{{ $json.a }}" }] // done'),
  'a node name in a comment or a string': code("// $('Gone')\nreturn [{ a: \"$('Gone')\" }];"),
  "a dollar of the code's own": code("const $ = (text) => text;\nreturn [{ a: $('div') }];"),
  'a paired responder': chain('Case', [hook({ responseMode: 'responseNode' }), respond()]),
  'an error output': changed(
    after({ ...set('Step', {}), onError: 'continueErrorOutput' }, set('Last', {})),
    (w) => w.connections.Step.main.push([link('Last')]),
  ),
  'an unused output that is null': changed(after(check(), set('Last', {})), (w) =>
    w.connections.Step.main.push(null),
  ),
  'a closed loop': changed(after(loop(), set('Last', {})), (w) => {
    w.connections.Step.main.unshift([]);
    w.connections.Last = wire('Step', 'main');
  }),
  'a fault in a disabled node': after({ ...node('Step', 'httpRequest', 4.2), disabled: true }),
  'an old version with its own parameters': after(
    node('Step', 'set', 1, { values: { string: [{ name: 'a', value: 'b' }] } }),
  ),
  'a cron with names and seconds': cron('30 0 9 * jan-jun MON-FRI'),
};
