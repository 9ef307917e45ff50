/** Undoable, policy-checked file edits, each a commit on a Git shadow branch. Start with `Workspace.open`. */

import { guard, makeError, toJson } from './glue.js'
import { init } from './native.js'

init({ guard, makeError, toJson })

export { RedraftError } from './glue.js'
export type { Conflict, MergeProvider, Policy, Rule, ToolboxOptions, WorkspaceOptions } from './glue.js'
export { Hooks, Observation, Session, Toolbox, Transaction, Workspace } from './native.js'
export type * from './native.js'
