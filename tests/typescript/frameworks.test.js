// Each adapter in its real framework, against a scripted model.

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'

import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { query } from '@anthropic-ai/claude-agent-sdk'
import { generateText, stepCountIs } from 'ai'
import { Workspace } from 'redraft'
import { redraftTools } from 'redraft/ai'
import { redraftHooks } from 'redraft/claude-agent-sdk'

import { model, repository } from './support.js'

function project(t) {
  const repo = repository(t, { 'a.txt': 'one\ntwo\n', 'asked.txt': 'old\n', 'denied/plan.txt': 'hunter1\n' })
  repo.put('.env', 'KEY=hunter2\n')
  const rules = [{ name: 'own', hides: (path) => path === 'denied' }]
  return [repo, () => Workspace.open(repo.root, { rules, policy: { paths: { ask: ['asked.txt'] } } })]
}

async function assertDayLands(repo, heard, session) {
  assert.match(heard, /out of bounds/)
  assert.equal(heard.match(/.{80}hunter\d/)?.[0], undefined)
  assert.deepEqual((await session.undo()).changes.map((change) => change.path), ['extra.txt'])
  await session.squash('Land')
  assert.deepEqual([repo.git('show', 'main:a.txt', 'main:asked.txt'), repo.git('status', '--porcelain')], ['one\n2\nnew\n', '?? .env\n'])
}

test("Vercel's AI SDK", async (t) => {
  const [repo, open] = project(t)
  const { url, heard } = await model(t, [
    ['str_replace', { file_path: 'a.txt', old_str: 'two', new_str: '2' }],
    ['read_file', { file_path: 'denied/plan.txt' }],
    ['search_files', { pattern: 'hunter' }],
    ['str_replace', { file_path: 'asked.txt', old_str: 'old', new_str: 'new' }],
    ['create_file', { file_path: 'extra.txt', file_contents: 'x' }],
  ])
  const scripted = createOpenAICompatible({ name: 'script', baseURL: url })('script')
  const run = async (messages) =>
    generateText({ model: scripted, tools: redraftTools((await open()).session('s')), stopWhen: stepCountIs(9), messages })
  const prompt = { role: 'user', content: 'Go' }
  const paused = await run([prompt])
  const { approvalId } = paused.content.find((part) => part.type === 'tool-approval-request')
  assert.equal(repo.text('asked.txt'), 'old\n')
  const yes = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] }
  await run(JSON.parse(JSON.stringify([prompt, ...paused.response.messages, yes])))
  await assertDayLands(repo, heard(), (await open()).session('s'))
})

test("one response's calls are made in order", async (t) => {
  const [repo, open] = project(t)
  const tools = redraftTools((await open()).session('s'))
  const edits = [...Array(9).keys()].map((at) => ['str_replace', { file_path: 'n', old_str: `${at}`, new_str: `${at + 1}` }])
  const calls = [['create_file', { file_path: 'n', file_contents: '0' }], ...edits]
  await Promise.all(calls.map(([name, input]) => tools[name].execute(input, { toolCallId: '1' })))
  assert.equal(repo.text('n'), '9')
})

test('the Claude Agent SDK', async (t) => {
  const [repo, open] = project(t)
  const at = (name) => ({ file_path: join(repo.root, name) })
  const { url, heard } = await model(t, [
    ['Read', at('a.txt')],
    ['Edit', { ...at('a.txt'), old_string: 'two', new_string: '2' }],
    ['Read', at('denied/plan.txt')],
    ['Read', at('.env')],
    ['Grep', { pattern: 'hunter|^one', output_mode: 'content', '-C': 1 }],
    ['Grep', { pattern: 'hunter' }],
    ['Glob', { pattern: '**/*.txt' }],
    ['Grep', { pattern: 'hunter', path: at('.env').file_path, output_mode: 'content' }],
    ['Read', at('asked.txt')],
    ['Edit', { ...at('asked.txt'), old_string: 'old', new_string: 'new' }],
    ['Bash', { command: 'echo x > extra.txt' }],
  ])
  const [workspace, asked] = [await open(), []]
  const options = {
    cwd: repo.root,
    hooks: redraftHooks(workspace),
    tools: ['Read', 'Edit', 'Bash', 'Grep', 'Glob'],
    permissionMode: 'acceptEdits',
    canUseTool: async (tool, input) => {
      asked.push(tool)
      return tool !== 'Read' ? { behavior: 'allow', updatedInput: input } : { behavior: 'deny', message: 'No.' }
    },
    env: { ...process.env, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'none', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
  }
  for await (const message of query({ prompt: 'Go', options })) assert.ok(!message.is_error)
  assert.ok(asked.includes('Read') && asked.includes('Edit'))
  assert.match(heard(), /a\.txt:1:one/)
  assert.doesNotMatch(heard(), /(\\n|"content":")(denied\/plan.txt|\.env)(\\n|")/)
  assert.equal((await workspace.currentSession().turns())[0].prompt, 'Go')
  await assertDayLands(repo, heard(), workspace.currentSession())
})
