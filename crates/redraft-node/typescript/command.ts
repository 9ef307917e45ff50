#!/usr/bin/env node
import { runCommand } from './native.js'

// Node's own handlers would be called after the command's, and end the process while `run` has yet to record.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => {}).removeAllListeners(signal)
runCommand(process.argv.slice(2))
