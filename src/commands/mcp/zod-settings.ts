// The SDK checks messages with zod, which compiles each schema on first use. That slows the start by more
// than it ever gains on a host's few messages. zod reads this global as it loads, so import this file first.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
