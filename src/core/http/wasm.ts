let applied = false;

/**
 * undici's HTTP parser and jq are WebAssembly. Node 20 stays alive about 85 ms at exit to finish
 * optimising them, which a short process never gains back.
 */
export function skipWasmOptimiser(): void {
  if (applied || !process.versions.node.startsWith('20.')) return;
  applied = true;
  process.getBuiltinModule('node:v8').setFlagsFromString('--liftoff-only');
}
