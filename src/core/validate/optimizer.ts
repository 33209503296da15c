// On a folder of workflows, V8's optimizing compiler takes a third of all CPU time, and the job is over before
// that has paid off. So it rests for the stretch of input, in characters, in which it is a loss.

const restsFrom = 200_000;
const restsUntil = 30_000_000;

/** V8's default. Unlike --opt, this flag is safe to set back under --jitless too. */
const largestOptimized = 61_440;

export class OptimizerRest {
  private characters = 0;
  private isResting = false;

  /** Call before a text is worked on. */
  count(text = ''): Promise<void> {
    this.characters += text.length;
    return this.set(this.characters >= restsFrom && this.characters < restsUntil);
  }

  /** Must be called: the process may live on, and V8 takes saved code only under the flags it was saved with. */
  end(): Promise<void> {
    return this.set(false);
  }

  private async set(isResting: boolean): Promise<void> {
    if (isResting === this.isResting) return;
    this.isResting = isResting;
    const { setFlagsFromString } = await import('node:v8');
    setFlagsFromString(`--max-optimized-bytecode-size=${isResting ? 0 : largestOptimized}`);
  }
}
