/** Redraft's tools for Vercel's AI SDK. */

import { jsonSchema, tool, type Tool } from 'ai'

import { type Session, Toolbox } from './index.js'

/** A toolbox's tools, or the default ones on a session. A call that needs approval pauses the run. */
export function redraftTools(source: Session | Toolbox): Record<string, Tool<object, string>> {
  const tools = source instanceof Toolbox ? source : new Toolbox(source)
  const adapted = tools.definitions().map(({ name, description, schema }) => [
    name,
    tool({
      description,
      inputSchema: jsonSchema<object>(schema),
      needsApproval: async (input, { toolCallId }) => (await tools.hold(toolCallId, name, input)) !== null,
      execute: async (input, { toolCallId }) => (await tools.resume(toolCallId, name, input)).text,
    }),
  ])
  return Object.fromEntries(adapted)
}
