import { isObject } from '../json.ts';
import { isExpression } from '../nodes/scope.ts';
import type { Parameter } from '../nodes/types.ts';
import { memberName, syntaxFault, syntaxNodes } from './javascript.ts';
import {
  mayNameOthers,
  type NodeReference,
  referencesInCode,
  referencesInTemplate,
  rewriteReferences,
} from './node-references.ts';
import { error, type Path, type Problem, pathText, type Report, type Trail, warning } from './rules.ts';
import { isSimpleCode, isSimpleTemplate } from './simple-expressions.ts';
import type { NodeNames } from './slips.ts';
import { asProgram, type Piece, piecesOf, textAround } from './template.ts';

export interface TextCheck {
  names: NodeNames;
  /** For what fails only when the node runs. Paths start at the node's parameters. */
  running: Report;
}

const variable = String.raw`\$(?:\(|(?:json|node|input|items?|binary|now|today|env|vars|execution|workflow|fromAI|if|ifEmpty|jmespath|prevNode|runIndex|itemIndex|parameter|response|pageCount)\b)`;
const usesN8n = new RegExp(String.raw`${variable}|\b(?:DateTime|Math|Date|JSON)[.(]`);
const singleOpening = new RegExp(String.raw`\{\s*${variable}[^{}]{0,500}\}\}`);

const statement = /^\s*(?:const|let|var|return|if|for|while|try|switch|throw)\b/;
const forbidden =
  /\b(?:__proto__|prototype|constructor|[gs]etPrototypeOf|getOwnPropertyDescriptors?|definePropert(?:y|ies)|mainModule|binding|_load|prepareStackTrace|calle[re]|arguments|getBuiltinModule)\b/;

const lineOf = (text: string, offset: number) => text.slice(0, offset).split('\n').length;

function forbiddenMember(program: string): string | undefined {
  if (!forbidden.test(program)) return undefined;
  for (const [node] of syntaxNodes(program)) {
    const name = memberName(node);
    if (name !== undefined && forbidden.exec(name)?.[0] === name) return name;
  }
  return undefined;
}

function pieceProblem({ code, isClosed }: Piece, where: () => string): Problem | undefined {
  if (isSimpleCode(code) && !forbidden.test(code)) return undefined;
  const program = asProgram(code);
  const fault = syntaxFault(program);
  if (fault && (!isClosed || /\}[\s\S]*\{\{/.test(code.slice(0, 2000)))) {
    return error('unbalanced-braces', `${where()} opens with {{ and is not closed.`, 'Close it with }}.');
  }
  if (fault) {
    const isCutShort = code.split('{').length > code.split('}').length;
    const suggestion = isCutShort
      ? 'The first }} ends an expression: write nested braces as } }.'
      : 'Correct the JavaScript between {{ and }}.';
    return error('expression-syntax', `${where()} is not valid JavaScript: ${fault.cause}.`, suggestion);
  }
  if (statement.test(code)) {
    const suggestion = 'Write one value, such as a ? b : c, or use a Code node.';
    return error('expression-syntax', `${where()} is a statement, which n8n does not take.`, suggestion);
  }
  const member = forbiddenMember(program);
  if (member === undefined) return undefined;
  const suggestion = 'Rename the field in an earlier node, or read it in a Code node.';
  return error('expression-syntax', `${where()} reads "${member}", which n8n forbids.`, suggestion);
}

function checkReferences(
  text: string,
  references: NodeReference[],
  path: Path,
  { names, running }: TextCheck,
): void {
  const missing = references.filter(({ name }) => !names.has(name));
  const unguarded = new Set(missing.filter(({ isGuarded }) => !isGuarded).map(({ name }) => name));
  for (const name of new Set(missing.map((reference) => reference.name))) {
    const { hint, certain } = names.guess(name);
    const repair =
      certain && rewriteReferences(text, missing, (other) => (other === name ? certain : undefined));
    const message = `${pathText(path)} reads from "${name}", which is not a node.`;
    const level = unguarded.has(name) ? error : warning;
    running(
      path,
      level('unknown-node-reference', message, `${hint}Use the exact name of an earlier node.`, repair),
    );
  }
}

function checkNamesInTemplate(text: string, path: Path, check: TextCheck): void {
  if (mayNameOthers(text, check.names)) checkReferences(text, referencesInTemplate(text), path, check);
}

function checkTemplate(text: string, pieces: Piece[], path: Path, check: TextCheck): void {
  for (const piece of pieces) {
    const place = () => (text.includes('\n') ? ` at line ${lineOf(text, piece.start)}` : '');
    const problem = pieceProblem(piece, () => `The expression in ${pathText(path)}${place()}`);
    if (!problem) continue;
    check.running(path, problem);
    // One lost brace garbles every piece after it.
    break;
  }
  if (pieces.some(({ code }) => !/\S/.test(code))) {
    const message = `${pathText(path)} has empty braces.`;
    check.running(path, warning('expression-syntax', message, 'Fill them in, or remove them.'));
  }
  checkNamesInTemplate(text, path, check);
}

function checkExpression(text: string, path: Path, check: TextCheck): void {
  if (isSimpleTemplate(text) && !forbidden.test(text)) {
    checkNamesInTemplate(text, path, check);
    return;
  }
  const pieces = piecesOf(text);
  checkTemplate(text, pieces, path, check);

  const around = textAround(text, pieces);
  if (!around.includes('}}')) return;
  if (singleOpening.test(around) || around.split('}').length > around.split('{').length) {
    const message = `${pathText(path)} has a }} that no {{ opens, so that part stays plain text.`;
    check.running(path, warning('unbalanced-braces', message, 'Open the expression with {{.'));
  }
}

function checkCode(text: string, path: Path, check: TextCheck): void {
  const code = isExpression(text) ? ` ${text.slice(1)}` : text;
  const fault = syntaxFault(code);
  if (fault) {
    const message = `${pathText(path)} is not valid JavaScript: ${fault.cause} at line ${fault.line} of the code.`;
    const suggestion = code.includes('{{')
      ? 'Code takes no {{ }}: use $json or $input directly.'
      : 'Correct the code there.';
    check.running(path, error('code-syntax', message, suggestion));
  } else if (mayNameOthers(code, check.names)) checkReferences(text, referencesInCode(code), path, check);
}

function checkPlainText(text: string, path: Path, check: TextCheck): void {
  const pieces = piecesOf(text);
  if (!pieces.some(({ code, isClosed }) => isClosed && usesN8n.test(code))) return;
  const isSound = pieces.every((piece) => usesN8n.test(piece.code) && !pieceProblem(piece, () => ''));
  const message = `${pathText(path)} holds {{ }} but does not start with "=", so n8n takes it as plain text.`;
  const repair = isSound ? `=${text.replace(/^\s+=/, '')}` : undefined;
  check.running(path, warning('missing-equals', message, 'Put "=" first.', repair));
}

/** `parameter` is the definition of the text, where one is known. */
export function checkText(text: string, path: Path, check: TextCheck, parameter?: Parameter): void {
  const editor = parameter?.editor;
  if (editor === 'python' || (editor !== 'javascript' && !text.includes('{'))) return;
  const isEvaluated = isExpression(text) && !parameter?.literal;
  if (editor === 'javascript' && !isEvaluated) checkCode(text, path, check);
  else if (isEvaluated) checkExpression(text, path, check);
  else if (editor) {
    // SQL and HTML are filled in without "=", and have double braces of their own.
    const pieces = piecesOf(text).filter(({ code }) => usesN8n.test(code));
    checkTemplate(text, pieces, path, check);
  } else if (!parameter?.literal && parameter?.name !== 'workflowJson') checkPlainText(text, path, check);
}

/** Keys in which the editor remembers what it showed. */
const isCache = (key: string) => key.startsWith('cachedResult') || key === 'schema';

/** Checks every text in a value whose parts the catalog does not describe. */
export function checkTexts(value: unknown, path: Trail, check: TextCheck): void {
  if (typeof value === 'string') checkText(value, path, check);
  else if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) checkTextsAt(index, value[index], path, check);
  } else if (isObject(value)) {
    for (const key in value) {
      const item = value[key];
      const mayHoldBraces = typeof item === 'string' ? item.includes('{') : typeof item === 'object';
      if (mayHoldBraces && !isCache(key)) checkTextsAt(key, item, path, check);
    }
  }
}

function checkTextsAt(key: string | number, value: unknown, path: Trail, check: TextCheck): void {
  path.push(key);
  checkTexts(value, path, check);
  path.pop();
}
