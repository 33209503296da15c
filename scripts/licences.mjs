import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} is bundled, but states no licence.`);
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/** The licences of every package that has code in these chunks. */
export function licenceNotices(chunks) {
  const folders = chunks
    .flatMap(({ moduleIds = [] }) => moduleIds)
    .flatMap((id) => /^[^\0].*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []);
  const notices = [...new Set(folders)].map(noticeOf).sort();
  return `${['n8nctl bundles the following packages.', ...notices].join(`\n\n${'-'.repeat(78)}\n\n`)}\n`;
}
