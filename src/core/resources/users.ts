import type { N8n } from '../n8n/client.ts';
import { findResource, looksLikeId, type Resource } from './resource.ts';

export interface User {
  id: string;
  email: string;
  firstName?: string | null;
  lastName?: string | null;
  role?: string | null;
  isPending?: boolean;
}

export const users: Resource<User> = {
  singular: 'user',
  noun: 'users',
  query: { includeRole: true },
  isKey: (reference) => looksLikeId(reference) || reference.includes('@'),
  nameOf: ({ email }) => email,
};

/** n8n stores addresses in lower case. */
export const userReference = (typed: string): string => (typed.includes('@') ? typed.toLowerCase() : typed);

export const findUser = (n8n: N8n, reference: string): Promise<User> =>
  findResource(n8n, users, userReference(reference));

/** `admin` is short for `global:admin` or `project:admin`. */
export const roleSlug = (scope: 'global' | 'project', role: string): string =>
  role.includes(':') ? role : `${scope}:${role}`;
