import type { JsonObject } from '../json.ts';

// n8n's shapes. Each may hold keys that are not named here, and those must be carried along.

export interface WorkflowNode extends JsonObject {
  id?: string;
  name: string;
  type: string;
  typeVersion?: number;
  position?: [number, number];
  parameters?: JsonObject;
  credentials?: Record<string, { id?: string | null; name: string } | string>;
  webhookId?: string;
  disabled?: boolean;
}

export interface Connection {
  node: string;
  type: string;
  index: number;
}

/** By source node, then connection type, then output index. An unused output may be null. */
export type Connections = Record<string, Record<string, (Connection[] | null)[]>>;

/** The part of a workflow that n8n keeps versions of. */
export interface Graph {
  nodes: WorkflowNode[];
  connections: Connections;
}

/** A workflow as a file gives it. */
export interface WorkflowDocument extends Graph, JsonObject {
  name?: string;
  description?: string | null;
  settings?: JsonObject | null;
}

export interface Tag {
  id: string;
  name: string;
}

/** A workflow as n8n stores it. `nodes` and `connections` are the draft. */
export interface Workflow extends WorkflowDocument {
  id: string;
  name: string;
  active: boolean;
  isArchived?: boolean;
  versionId?: string;
  activeVersionId?: string | null;
  activeVersion?: (Graph & { versionId: string; nodeGroups?: unknown }) | null;
  triggerCount?: number;
  tags?: Tag[];
  shared?: { projectId: string; role: string }[];
  createdAt: string;
  updatedAt: string;
}
