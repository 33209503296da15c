import type { Spec } from '../../core/command.ts';

export const commands: Spec[] = [];
