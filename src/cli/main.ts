#!/usr/bin/env node
import { CommanderError } from 'commander';
import { RalphError } from '../errors.ts';
import { EXIT_CODES, USAGE_EXIT_CODE } from './exit-codes.ts';
import { tell } from './output.ts';
import { program } from './program.ts';

// A closed terminal or pipe must not end a run before it has recorded its ending.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : USAGE_EXIT_CODE;
  } else if (error instanceof RalphError || (error instanceof Error && 'syscall' in error)) {
    tell(`error: ${error.message}`);
    process.exitCode = USAGE_EXIT_CODE;
  } else {
    tell(`This is a bug in Ralph: ${error instanceof Error ? error.stack : String(error)}`);
    process.exitCode = EXIT_CODES.internal_error;
  }
});
