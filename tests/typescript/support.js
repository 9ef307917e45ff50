// A repository in a sealed environment, and a model on loopback that makes a list of calls, one a round.

import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { json } from 'node:stream/consumers'

for (const name of Object.keys(process.env)) if (name !== 'PATH' && name !== 'TMPDIR') delete process.env[name]

export function repository(t, files = { 'a.txt': 'one\ntwo\nthree\nfour\nfive\n' }) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'redraft-')))
  const root = join(home, 'project')
  t.after(() => rmSync(home, { recursive: true }))
  Object.assign(process.env, { HOME: home, GIT_CONFIG_NOSYSTEM: '1' })
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Tester\nemail = tester@example.com\n')
  const git = (...words) => execFileSync('git', words, { cwd: root, encoding: 'utf8' })
  const put = (name, text) => {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  for (const [name, text] of Object.entries(files)) put(name, text)
  git('init', '-q', '-b', 'main')
  git('add', '.')
  git('commit', '-qm', 'Start')
  return { root, git, put, text: (name) => readFileSync(join(root, name), 'utf8') }
}

function asChat(call, id, response) {
  const calls = call && [{ id, type: 'function', function: { name: call[0], arguments: JSON.stringify(call[1]) } }]
  const message = { role: 'assistant', content: call ? null : 'Done.', tool_calls: calls }
  response.end(JSON.stringify({ choices: [{ message, finish_reason: call ? 'tool_calls' : 'stop' }] }))
}

function asMessages(call, id, response) {
  const usage = { input_tokens: 1, output_tokens: 1 }
  const [block, delta] = call
    ? [{ type: 'tool_use', id, name: call[0], input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(call[1]) }]
    : [{ type: 'text', text: '' }, { type: 'text_delta', text: 'Done.' }]
  const events = [
    { type: 'message_start', message: { id, type: 'message', role: 'assistant', model: 'script', content: [], usage } },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ]
  response.setHeader('content-type', 'text/event-stream')
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''))
}

export async function model(t, script) {
  const requests = []
  const server = createServer(async (request, response) => {
    const encode = { completions: asChat, messages: asMessages }[request.url.split('?')[0].split('/').at(-1)]
    if (!encode) return response.writeHead(404).end()
    const body = await json(request)
    encode(body.tools?.length ? script.shift() : undefined, `call_${requests.push(body)}`, response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, heard: () => JSON.stringify(requests) }
}
