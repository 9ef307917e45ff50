// Redraft's plugin for opencode. `redraft setup opencode` writes this file; it sends each event to `redraft hook opencode`.
import { spawn } from "node:child_process"

const FLAGS = []
const WATCHED = /^(write|edit|multiedit|apply_patch|bash|read|redraft_.*)$/

/** Runs the hook. Without Redraft on the PATH, it has nothing to say. */
function ask(payload) {
  return new Promise((resolve) => {
    const child = spawn("redraft", ["hook", "opencode", ...FLAGS])
    const said = { stdout: "", stderr: "" }
    for (const stream of Object.keys(said)) child[stream]?.setEncoding("utf8").on("data", (text) => (said[stream] += text))
    child.on("error", () => resolve({}))
    child.on("close", (status) => {
      if (status === 0) resolve(JSON.parse(said.stdout || "{}"))
      else if (status === 2) resolve({ hookSpecificOutput: { permissionDecisionReason: said.stderr } })
      else resolve({ systemMessage: said.stderr })
    })
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload))
  })
}

export const Redraft = async ({ client, directory }) => {
  // A subagent's work belongs to the conversation that started it.
  const parents = new Map()
  const conversation = (id) => (parents.has(id) ? conversation(parents.get(id)) : id)

  async function send(name, session, fields) {
    const reply = await ask({ hook_event_name: name, session_id: conversation(session), cwd: directory, ...fields })
    if (reply.systemMessage) client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } }).catch(() => {})
    return reply.hookSpecificOutput ?? {}
  }

  const aboutTool = (name, { tool, sessionID, callID }, args) =>
    WATCHED.test(tool) ? send(name, sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args }) : {}

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parents.has(sessionID)) return
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const fields = { prompt: typed.map((part) => part.text).join("\n"), turn_id: message.id }
      const { additionalContext: text } = await send("UserPromptSubmit", sessionID, fields)
      if (text) parts.push({ id: `${parts.at(-1).id}r`, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },
    async "tool.execute.before"(call, { args }) {
      const { permissionDecisionReason: refusal } = await aboutTool("PreToolUse", call, args)
      if (refusal) throw new Error(refusal)
    },
    async "tool.execute.after"(call, result) {
      const { additionalContext: warning } = await aboutTool("PostToolUse", call, call.args)
      if (warning) result.output += `\n\n${warning}`
    },
    async event({ event: { type, properties } }) {
      if (type === "session.created" && properties.info.parentID) parents.set(properties.info.id, properties.info.parentID)
      if (type === "session.idle" && !parents.has(properties.sessionID)) await send("Stop", properties.sessionID)
    },
  }
}
