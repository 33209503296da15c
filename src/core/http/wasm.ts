const budgetFlag = '--wasm-tiering-budget';
const usualBudget = 1_800_000;
let isHeldBack = false;

function setBudget(budget: number): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(`${budgetFlag}=${budget}`);
}

/**
 * undici's HTTP parser and jq are WebAssembly. Node 20 starts to optimise them almost at once, and stays
 * alive about 85 ms at exit to finish, which a short process never gains back. A module that is created
 * before the returned function is called must run far longer before that happens.
 *
 * The flag has to go back, because V8 refuses saved code, Node's own too, while any flag differs.
 */
export function holdBackWasmOptimiser(): () => void {
  if (isHeldBack || !process.versions.node.startsWith('20.')) return () => {};
  isHeldBack = true;
  setBudget(2 ** 31 - 1);
  let isOurs = true;
  return () => {
    if (!isOurs) return;
    isOurs = isHeldBack = false;
    setBudget(usualBudget);
  };
}
