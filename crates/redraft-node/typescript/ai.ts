/** Redraft's tools for Vercel's AI SDK. */

import { jsonSchema, tool, type Tool } from 'ai'

import { type Session, Toolbox } from './index.js'

/** A toolbox's tools, or the default ones on a session. A call that needs approval pauses the run. */
export function redraftTools(source: Session | Toolbox): Record<string, Tool<object, string>> {
  const tools = source instanceof Toolbox ? source : new Toolbox(source)
  // The SDK starts one response's calls together, and each has to see those before it.
  let last: Promise<unknown> = Promise.resolve()
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => {
    const result = last.then(work)
    last = result.catch(() => {})
    return result
  }
  const adapted = tools.definitions().map(({ name, description, schema }) => [
    name,
    tool({
      description,
      inputSchema: jsonSchema<object>(schema),
      needsApproval: async (input, { toolCallId }) => (await tools.hold(toolCallId, name, input)) !== null,
      execute: async (input, { toolCallId }) => (await inTurn(() => tools.resume(toolCallId, name, input))).text,
    }),
  ])
  return Object.fromEntries(adapted)
}
