// Makes the calls that each line of standard input asks for, and prints the nanoseconds that they took.

import { createInterface } from 'node:readline'

import { Toolbox, Workspace } from 'redraft'

const FILE = 'edited.txt'
const session = (await Workspace.open('.', { durability: process.argv[2] })).currentSession()
const tools = new Toolbox(session)
const input = (old, text) => ({ file_path: FILE, old_str: old, new_str: text })
const calls = {
  edit: (old, text) => session.replace(FILE, old, text),
  tool: (old, text) => tools.call('str_replace', input(old, text)),
  proposal: async (old, text) => tools.apply((await tools.prepare('str_replace', input(old, text))).token),
  read: () => session.read(FILE),
}
for await (const line of createInterface(process.stdin)) {
  const [name, count, first] = line.split(' ')
  const start = process.hrtime.bigint()
  for (let at = Number(first); at < Number(first) + Number(count); at++) await calls[name](`<${at}>`, `<${at + 1}>`)
  console.log(String(process.hrtime.bigint() - start))
}
