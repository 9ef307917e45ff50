import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { test } from 'node:test'

import { Toolbox, Workspace } from 'redraft'

import { repository } from './support.js'

const open = async (repo, options) => (await Workspace.open(repo.root, options)).session('s')
const SECRET = ['create_file', { file_path: '.env', file_contents: 'A=1' }]
const never = () => new Promise(() => {})

test('rules hide, deny and ask', async (t) => {
  const rule = {
    name: 'own',
    hides: (path) => path === 'hidden',
    judge: async ({ after }) => (after.includes('eval') ? { deny: 'no eval' } : after.includes('skip') ? { ask: 'why' } : undefined),
  }
  const session = await open(repository(t), { rules: [rule] })
  await assert.rejects(session.create('hidden/a', ''), { code: 'protected', rule: 'own' })
  await assert.rejects(session.create('b', 'eval'), { code: 'protected', message: /no eval/ })
  await assert.rejects(session.create('b', 'skip'), { code: 'approval_required' })
  assert.equal((await session.create('b', 'fine')).step, 1)
})

test('a provider merges, and one that throws or never settles gives way', async (t) => {
  const providers = [
    { name: 'down', merge: () => Promise.reject(new Error('503')) },
    { name: 'stuck', merge: never },
    { name: 'good', merge: ({ original }) => original.replace('two', 'more\ntwo') },
  ]
  const session = await open(repository(t), { providers, timeoutMs: 1000 })
  const { merges, warnings } = await session.edit('a.txt', 'one\nmore\ntwo\n// ... existing code ...\n')
  assert.deepEqual([merges[0].merger, warnings.length], ['good', 2])
})

test('approvers may call Redraft themselves, many at once, and give a reason', async (t) => {
  const session = await open(repository(t))
  const tools = new Toolbox(session, { approver: async () => ({ deny: (await session.read('a.txt')).text.slice(0, 3) }) })
  const answers = await Promise.all(Array.from({ length: 40 }, () => tools.answer(...SECRET)))
  assert.ok(answers.every((answer) => answer.text.endsWith('The user says: one')))
  assert.equal((await new Toolbox(session, { approver: () => true }).call(...SECRET)).outcome.step, 1)
})

test('a callback that throws, never settles or answers wrongly fails its call and no other', async (t) => {
  const [repo, thrown] = [repository(t), new RangeError('mine')]
  const failures = [
    [() => Promise.reject(thrown), (error) => error === thrown],
    [never, { code: 'busy' }],
    [() => 'yes', TypeError],
  ]
  for (const [callback, expected] of failures) {
    const timeoutMs = callback === never ? 50 : 10_000
    await assert.rejects(new Toolbox(await open(repo), { approver: callback, timeoutMs }).answer(...SECRET), expected)
    await assert.rejects((await open(repo, { rules: [{ name: 'r', judge: callback }], timeoutMs })).create('b', ''), expected)
  }
  assert.deepEqual([repo.git('status', '--porcelain'), (await (await open(repo)).create('b', '')).step], ['', 1])
})

test('an exit in the middle of calls is clean, and leaves no lock', async (t) => {
  const repo = repository(t)
  const busy = (end) => `import('${import.meta.resolve('redraft')}').then(async ({ Workspace }) => {
    let count = 0
    const rules = [{ name: 'r', judge: () => { if (++count === 12) ${end} } }]
    const session = (await Workspace.open(${JSON.stringify(repo.root)}, { rules, timeoutMs: 500 })).session('s')
    await Promise.allSettled(Array.from({ length: 20 }, (_, at) => session.write('f' + at, String(Math.random()))))
  })`
  assert.equal(spawnSync('node', ['-e', busy('process.exit(7)')]).status, 7)
  const inWorker = `new worker_threads.Worker(process.argv[1], { eval: true }).on('exit', () => setTimeout(() => {}, 1000))`
  assert.equal(spawnSync('node', ['-e', inWorker, busy('process.exit(7)')]).status, 0)
  await (await open(repo)).create('after', '')
  assert.deepEqual((await (await Workspace.open(repo.root)).doctor()).findings, [])
})
