// What the native half needs of JavaScript: errors, JSON, and callbacks that cannot fail unseen.

import type { ApprovalRequest, FileDiff, MergeRequest, Responder } from './native.js'

/** A hunk that the session and someone else want in different ways. A secret or binary file has no texts. */
export interface Conflict {
  id: string
  path: string
  line: number
  session: string | null
  other: string | null
}

/** A refusal or a fault. Files and branch are as they were, unless `code` is `io` and `message` says otherwise. */
export class RedraftError extends Error {
  override name = 'RedraftError'
  /** What to match on, such as `stale` or `approval_required`. */
  declare code: string
  /** What to do next. */
  declare hint: string
  /** The error as a model is to read it. */
  declare text: string
  declare rule?: string
  declare path?: string
  declare reason?: 'is_a_directory' | 'not_a_directory'
  conflicts: Conflict[] = []
  /** What a refused lazy edit may mean, likeliest first. */
  readings: { id: string; patch: string }[] = []
}

type Awaitable<T> = T | PromiseLike<T>

/** A check of your own. It may run while other writers wait, so keep it quick, and do not call Redraft from it. */
export interface Rule {
  /** What its refusals carry as their `rule`. */
  name: string
  /** Whether a path from the root, and all below it, is out of bounds. */
  hides?(path: string): Awaitable<boolean>
  /** Judges what an edit would make of one path. To return nothing lets it pass. */
  judge?(file: FileDiff): Awaitable<{ ask: string } | { deny: string } | undefined>
}

/** A model that merges lazy edits. Its answers are never trusted, and it is never given private content. */
export interface MergeProvider {
  name: string
  /** The whole file with the edit applied. If it throws or is late, the next merger has its turn. */
  merge(request: MergeRequest): Awaitable<string>
}

/** The keys of `redraft.toml`, and `containment`. */
export interface Policy {
  approval?: 'sensitive' | 'removals' | 'changes'
  paths?: Partial<Record<'deny' | 'ask' | 'allow' | 'secret' | 'not_secret', string[]>>
  content?: { pattern: string; message: string; paths?: string[]; action?: 'deny' | 'ask' }[]
  limits?: Partial<Record<'file_bytes' | 'change_bytes' | 'change_files' | 'read_bytes', number>>
  gc?: { keep_days?: number }
  notes?: boolean
  containment?: 'strict' | 'none'
}

export interface WorkspaceOptions {
  /** The repository's own file can only tighten it. */
  policy?: Policy
  durability?: 'full' | 'relaxed'
  rules?: Rule[]
  /** They take the place of those that the environment has keys for. With `[]`, nothing is sent out. */
  providers?: MergeProvider[]
  /** How long a provider may take: by default two minutes. A rule gets at most ten seconds of that. */
  timeoutMs?: number
}

export interface ToolboxOptions {
  tools?: 'default' | 'kortix' | 'kedi' | 'anthropic' | 'codex'
  profile?: 'filesystem' | 'readonlyfs'
  /** The names of the tools to offer. */
  only?: string[]
  /** Whether writing an HTML file starts a server on loopback, whose URL the model is told. */
  preview?: boolean
  /** Is asked about each sensitive call. The model reads a denial's reason. */
  approver?(request: ApprovalRequest): Awaitable<boolean | { deny: string } | { arguments: object }>
  /** How long the approver may take: by default ten minutes. */
  timeoutMs?: number
}

/** What callbacks have thrown, until their calls reject with it. */
const thrown = new Map<number, unknown>()
let serial = 0

export function makeError(fields: { message: string; cause: string | null }, number?: number | null): unknown {
  const value = thrown.get(number ?? -1)
  if (thrown.delete(number ?? -1)) return value
  const { message, cause, ...rest } = fields
  return Object.assign(new RedraftError(message, cause === null ? {} : { cause }), rest)
}

export function toJson(value: unknown): string {
  const json: string | undefined = JSON.stringify(value, (_, item: unknown) =>
    // JSON would make it null, which stands for an option that is left out.
    typeof item === 'number' && !Number.isFinite(item) ? String(item) : item,
  )
  return json ?? 'null'
}

function has(answer: unknown, key: string, sort: string): boolean {
  return typeof answer === 'object' && answer !== null && typeof Reflect.get(answer, key) === sort && Object.keys(answer).length === 1
}

function wrong(who: string, wanted: string): never {
  throw new TypeError(`${who} must return ${wanted}`)
}

/** For each role, the answer as the native half takes it. */
const ROLES: Record<string, (ask: () => unknown) => Promise<unknown>> = {
  async hides(ask) {
    const answer = await ask()
    return typeof answer === 'boolean' ? answer : wrong("a rule's hides", 'true or false')
  },
  async judge(ask) {
    const answer = await ask()
    if (answer === undefined || answer === null) return 'allow'
    const isVerdict = has(answer, 'ask', 'string') || has(answer, 'deny', 'string')
    return isVerdict ? answer : wrong("a rule's judge", 'nothing, { ask } or { deny }')
  },
  async merge(ask) {
    let text: unknown
    try {
      text = await ask()
    } catch (error) {
      return { failure: String(error).toWellFormed() }
    }
    return typeof text === 'string' ? { text } : wrong("a provider's merge", 'a string')
  },
  async approve(ask) {
    const answer = await ask()
    if (answer === true) return 'allow'
    if (answer === false || answer === undefined || answer === null) return { deny: null }
    const isDecision = has(answer, 'deny', 'string') || has(answer, 'arguments', 'object')
    return isDecision ? answer : wrong('an approver', 'true, false, { deny } or { arguments }')
  },
}

/** `given` is the approver itself, or the object that has a method called `role`. */
export function guard(role: string, given: object): (question: unknown, responder: Responder) => void {
  const [callback, check]: [unknown, (typeof ROLES)[string] | undefined] = [role === 'approve' ? given : Reflect.get(given, role), ROLES[role]]
  if (typeof callback !== 'function' || !check) throw new TypeError(`${role} must be a function`)
  return (question, responder) => {
    check(() => callback.call(given, question))
      .then((answer) => responder.answer(toJson(answer)))
      .catch((error: unknown) => {
        thrown.set(++serial, error)
        responder.fail(serial)
      })
  }
}
