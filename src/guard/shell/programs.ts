// What the guard knows about other programs. One that is not listed here may run its arguments.
import { setOf } from './text.ts';

/** These name a file without showing what is in it. */
export const namesOnly = setOf(`
  echo printf ls stat test [ : true false which whereis type hash basename dirname realpath readlink du df
  file tree mkdir man help info whatis apropos tldr printenv logger say notify-send pgrep ps
  pwd mktemp date
`);

/** These print, search or move text, and run none of it. */
const runsNothing = new Set([
  ...namesOnly,
  ...setOf(`
    cat bat tac head tail less more nl wc sort uniq cut tr paste column fold fmt rev diff cmp comm strings
    grep egrep fgrep zgrep rg ag ack locate sed jq yq base64 xxd od md5sum sha256sum shasum tar zip unzip
    gzip curl wget gh glab hg svn jj code pbcopy xclip wl-copy history journalctl pkill killall cowsay figlet
    cd pushd rm unlink rmdir mv cp ln install tee truncate shred chmod chown touch
    ugrep ast-grep semgrep sd sponge fzf glow delta jless gron mlr dd popd apply_patch
    vi vim nvim nano open systemctl brew apt apt-get pip rsync scp
  `),
]);

/** Programs that run a command only through these words. */
const runsOnlyWith: Readonly<Record<string, RegExp>> = {
  git: /^(bisect|foreach|filter-branch|rebase|difftool|alias\..*)$/s,
  fd: /^(-[xX]|--exec(-batch)?)$/,
  docker: /^(run|exec|create)$/,
  podman: /^(run|exec|create)$/,
  kubectl: /^(run|exec|debug|create)$/,
  npm: /^(exec|x|run|run-script|explore)$/,
};

/** A package manager's subcommands that take names of packages. */
const managesPackages =
  /^(pnpm|yarn|bun) (add|install|i|remove|rm|update|up|upgrade|why|info|view|link|list|ls)$/;

export function isInert(name: string, args: readonly string[]): boolean {
  if (Object.hasOwn(runsOnlyWith, name)) return !args.some((word) => runsOnlyWith[name]?.test(word));
  return runsNothing.has(name) || managesPackages.test(`${name} ${args[0]}`);
}

/** The program that a variable such as `$GH` is named after: ours, or one that has some of our commands. */
export const programNamed = (variable: string): string | undefined =>
  /^(n8nctl|gh|glab|gcloud|aws|az)(_(bin|cli|cmd|path))?$/i.exec(variable)?.[1]?.toLowerCase();

export const shells = setOf('source . sh bash zsh dash ash ksh mksh fish csh tcsh');

/** These take a script on standard input. */
export const schedulers = setOf('at batch crontab');

/** Any of their arguments may be a script or a program. */
export const launchers = setOf(`
  npx pnpx bunx npm pnpm yarn bun deno node tsx corepack su runuser sg script flock tmux screen trap
  hyperfine concurrently nodemon entr watchexec parallel strace ltrace unshare nsenter systemd-run
  pwsh powershell cmd
`);

export const interpreter = /^(python[\d.]*|node|bun|deno|tsx|perl|ruby|php|lua|[gmn]?awk|osascript|expect)$/;

export interface Wrapper {
  /** Its flags that take the next word. */
  valued: ReadonlySet<string>;
  /** How many words stand between its flags and the command. */
  operands: number;
}

const wrapper = (valued = '', operands = 0): Wrapper => ({ valued: setOf(valued), operands });

/** Programs whose arguments are known well enough to find the one command that they run. */
export const wrappers: ReadonlyMap<string, Wrapper> = new Map(
  Object.entries({
    builtin: wrapper(),
    command: wrapper(),
    doas: wrapper('-u -C'),
    env: wrapper('-u -C -P -a --unset --chdir --argv0'),
    exec: wrapper('-a'),
    nice: wrapper('-n --adjustment'),
    nohup: wrapper(),
    setsid: wrapper(),
    ssh: wrapper('-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w', 1),
    stdbuf: wrapper('-i -o -e --input --output --error'),
    sudo: wrapper('-u -g -h -p -C -D -R -r -t -T -U --user --group --host --prompt --chdir --role --type'),
    time: wrapper('-f -o --format --output'),
    timeout: wrapper('-k -s --kill-after --signal', 1),
    watch: wrapper('-n -q --interval --equexit'),
    xargs: wrapper('-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars'),
  }),
);

/** A flag whose value is text for people, or a filter. */
export const textFlag =
  /^(-[mtkg]|--?(message|msg|body|title|subject|text|description|comment|notes?|prompt|grep|filter|match|search|query|pattern|name|testNamePattern))(=|$)/;
