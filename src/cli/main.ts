#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { CommanderError } from 'commander';
import { isSystemError, RalphError } from '../errors.ts';
import { EXIT_CODES, USAGE_EXIT_CODE } from './exit-codes.ts';
import { tell } from './output.ts';
import { program } from './program.ts';

// Left alone, V8 grows its young generation by tens of megabytes that Ralph has no use for.
setFlagsFromString('--semi-space-growth-factor=1');
// A write past the file size limit should fail like any other, and not kill the run.
if (process.platform !== 'win32') process.on('SIGXFSZ', () => {});
// A closed terminal or pipe must not end a run before it has recorded its ending.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

program.parseAsync().catch((error: unknown) => {
  // The reader has had enough, as with `| head`.
  if (isSystemError(error) && error.code === 'EPIPE') return;
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : USAGE_EXIT_CODE;
  } else if (error instanceof RalphError || isSystemError(error)) {
    tell(`error: ${error.message}`);
    process.exitCode = USAGE_EXIT_CODE;
  } else {
    tell(`This is a bug in Ralph: ${error instanceof Error ? error.stack : String(error)}`);
    process.exitCode = EXIT_CODES.internal_error;
  }
});
