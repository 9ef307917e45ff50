// How long the event loop is held up, and how memory develops, over 10,000 edits from TypeScript.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'

import { Workspace } from 'redraft'

const root = mkdtempSync(join(tmpdir(), 'steady-'))
const session = (await Workspace.open(root, { durability: 'relaxed' })).currentSession()
await session.create('a.txt', `<0>\n${'A line of the file that stays as it is.\n'.repeat(500)}`)
const [delay, start, megabytes] = [monitorEventLoopDelay({ resolution: 1 }), performance.eventLoopUtilization(), []]
delay.enable()
for (let at = 0; at < 10_000; at++) {
  await session.replace('a.txt', `<${at}>`, `<${at + 1}>`)
  if (at % 1000 === 999) megabytes.push(Math.round(process.memoryUsage.rss() / 1e6))
}
console.log('Resident MB after each 1,000 edits:', megabytes.join(' '))
console.log(`The event loop was busy ${(100 * performance.eventLoopUtilization(start).utilization).toFixed(1)}% of the time`)
console.log(`A 1 ms timer took ${(delay.percentile(99) / 1e6).toFixed(1)} ms at the 99th percentile`)
rmSync(root, { recursive: true })
