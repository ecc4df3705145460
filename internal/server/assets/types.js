// The shapes that the pages share. openapi.json describes them in full.

/**
 * @typedef {{name: string, codes?: string[] | null, description?: string, examples?: string[], reasoning?: boolean, was?: string}} Class
 * @typedef {{name: string, column?: string, kind: string, role: string, classes: Class[], was?: string}} Dimension
 * @typedef {{coder: string, dimension: number, codes: number[], memo: string, version: number}} Label
 * @typedef {{turn: number, speaker: string, text: string}} Quote
 * @typedef {Quote & {id: number, conversation: string, revision: number, own: Label, before: Quote | null, after: Quote | null}} OfferedTurn
 * @typedef {{model: number, notice: string, dimensions: Dimension[], codebook: string, coders: string[], renames: {from: string, to: string}[], edition: number, reads_phenomenon: boolean, preparing?: {done: number, total: number, error?: string}}} Workspace
 * @typedef {Error & {status?: number, present?: any, stale?: boolean, columns?: string[], labels_at_stake?: number}} Refusal
 * @typedef {{id: string | undefined, params: URLSearchParams, signal: AbortSignal}} Visit
 *
 * @typedef {object} App
 * @property {Workspace} workspace
 * @property {() => Promise<void>} reload shows the present address again, scrolled as it was
 * @property {(() => Promise<unknown>) | null} onreturn catches up with changes made elsewhere, in place of a reload
 * @property {((files: File[]) => void) | null} ondrop takes files that are not transcripts
 */

export {};
