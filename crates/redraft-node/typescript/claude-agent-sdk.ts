/** Hooks for the Claude Agent SDK, so that its own tools pass a workspace's policy and rules, and can be undone. */

import { Hooks, type Workspace } from './index.js'

/** In seconds. A hook that times out lets its call through unsaved. */
const TIMEOUT = 600

interface Matcher {
  hooks: ((input: object) => Promise<object>)[]
  timeout: number
}

/** The value for `options.hooks`. */
export function redraftHooks(workspace: Workspace): Record<string, Matcher[]> {
  const hooks = new Hooks(workspace, 'claude-code')
  const answer = (input: object): Promise<object> =>
    hooks.answer(input).catch((error: unknown) => {
      // The SDK would run the tool after a hook has thrown.
      if (Reflect.get(input, 'hook_event_name') !== 'PreToolUse') return { systemMessage: `Redraft: ${String(error)}` }
      const decision = { permissionDecision: 'deny', permissionDecisionReason: String(error) }
      return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } }
    })
  return Object.fromEntries(hooks.events.map((event) => [event, [{ hooks: [answer], timeout: TIMEOUT }]]))
}
