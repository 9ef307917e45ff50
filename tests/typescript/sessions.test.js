import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'

import { RedraftError, Toolbox, Workspace } from 'redraft'

import { repository } from './support.js'

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url))

test('edits are undone and landed beside a person', async (t) => {
  const repo = repository(t)
  const session = (await Workspace.open(repo.root)).session('s')
  await session.withTurn('t').replace('a.txt', 'one', '1')
  const step = session.transaction()
  await step.replace('a.txt', 'four', '4')
  await step.create('b.bin', Uint8Array.of(0, 255), { mode: 0o755 })
  assert.deepEqual((await step.commit()).diff.files[1].after, Buffer.of(0, 255))
  await assert.rejects(step.commit(), { code: 'invalid_input' })
  repo.put('a.txt', `${repo.text('a.txt')}mine\n`)

  const [, hunk] = (await session.diff()).files[0].hunkList
  assert.deepEqual(hunk, { oldStart: 4, newStart: 4, removed: ['four\n'], added: ['4\n'], lines: [4, 4], steps: [2] })
  await session.rollback(0, { paths: ['a.txt'], lines: hunk.lines })
  assert.equal((await session.squash('Land', { parts: [{ paths: ['a.txt'] }] })).state, 'open')
  assert.deepEqual([repo.git('show', 'main:a.txt'), (await session.why('a.txt', 1)).turn], ['1\ntwo\nthree\nfour\nfive\n', 't'])
  assert.equal(repo.text('a.txt'), '1\ntwo\nthree\nfour\nfive\nmine\n')
})

test('an error has its code and its conflicts', async (t) => {
  const repo = repository(t)
  const session = (await Workspace.open(repo.root)).session('s')
  await session.replace('a.txt', 'two', 'the second')
  repo.put('a.txt', repo.text('a.txt').replace('second', 'second one'))
  const error = await session.undo().catch((thrown) => thrown)
  assert.ok(error instanceof RedraftError && error.code === 'conflict')
  await session.undo({ resolve: { [error.conflicts[0].id]: 'session' } })
  assert.equal(repo.git('status', '--porcelain'), '')
  assert.equal((await new Toolbox(session).answer('read_file', '{')).error.code, 'invalid_input')
})

test('a proposal is applied once, by another workspace', async (t) => {
  const repo = repository(t)
  const open = async () => new Toolbox((await Workspace.open(repo.root, { policy: { approval: 'removals' } })).session('s'))
  const proposal = await (await open()).prepare('delete_file', { file_path: 'a.txt' })
  assert.ok(proposal.needsApproval && proposal.diff.patch.includes('-three'))
  assert.equal((await (await open()).apply(proposal.token)).outcome.step, 1)
  await assert.rejects((await open()).apply(proposal.token), { code: 'not_found' })
})

test('a wrong argument is an error, and changes nothing', async (t) => {
  const repo = repository(t)
  const workspace = await Workspace.open(repo.root)
  const [session, cycle] = [workspace.session('s'), {}]
  cycle.self = cycle
  await session.replace('a.txt', 'two', '2')
  const mistakes = [
    () => session.rollback(NaN),
    () => session.rollback(0.5),
    () => session.rollback(),
    () => session.rollback(0, { path: 'other' }),
    () => session.rollback(0, { paths: [] }),
    () => session.squash('m', { until: NaN }),
    () => session.write('a.txt', {}),
    () => session.write(null, ''),
    () => session.undo.call(workspace),
    () => new Toolbox(workspace),
    () => new Toolbox(Object.create(Object.getPrototypeOf(session))),
    () => new Toolbox(session, { approver: true }),
    () => new Toolbox(session).call('undo', cycle),
    () => Workspace.open(repo.root, { rules: [{ name: 'r', judge: 1 }] }),
    () => Workspace.open(repo.root, { rules: [null] }),
    () => Workspace.open(repo.root, { policy: { deny: [] } }),
  ]
  for (const mistake of mistakes) await assert.rejects(async () => mistake(), Error, String(mistake))
  assert.equal((await session.log()).length, 1)
})

test('the package carries the command', (t) => {
  const repo = repository(t)
  const run = (...words) => spawnSync('node', [`${CHECKOUT}crates/redraft-node/dist/command.js`, ...words], { cwd: repo.root })
  assert.equal(run('run', '--', 'sh', '-c', 'rm a.txt; kill -TERM $PPID; exec sleep 5').status, 143)
  assert.deepEqual([run('undo').status, repo.git('status', '--porcelain')], [0, ''])
})

test("the manual's code runs", (t) => {
  const repo = repository(t)
  const blocks = readFileSync(`${CHECKOUT}docs/typescript.md`, 'utf8').matchAll(/```ts\n(.*?)```/gs)
  const code = [...blocks].map((block) => block[1].replace("'redraft'", `'${import.meta.resolve('redraft')}'`))
  execFileSync('node', ['--input-type=module'], { cwd: repo.root, input: code.join('\n') })
  assert.equal(repo.git('log', '--format=%s'), 'Add the app\nStart\n')
})

test('a comment on removed lines is edited, reopened and deleted', async (t) => {
  const session = (await Workspace.open(repository(t).root)).session('s')
  await session.replace('a.txt', 'two\nthree\n', '')
  const { id } = await session.addComment('a.txt', 2, 'Keep', { lastLine: 3, step: 1, removed: true })
  await session.resolveComment(id)
  await session.editComment(id, 'Keep these')
  const { quote, text, done, lastLine, removed } = await session.reopenComment(id)
  assert.deepEqual([quote, text, done, lastLine, removed], ['two\nthree', 'Keep these', false, 3, true])
  await session.deleteComment(id)
  assert.deepEqual(await session.comments(), [])
})
