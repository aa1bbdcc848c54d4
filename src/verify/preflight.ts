import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Verifier } from '../config/schema.ts';
import { RalphError, messageOf } from '../errors.ts';
import { compilePattern, type ContentRules } from './content.ts';
import { compileSchema } from './json-schema.ts';
import { nameVerifiers } from './names.ts';
import type { Criteria } from './types.ts';

/** Refuses criteria that could never give a verdict, before anything is spent. */
export async function checkCriteria(criteria: Criteria, root: string): Promise<void> {
  for (const { name, verifier } of nameVerifiers(criteria.verifiers)) {
    await checkVerifier(verifier, root).catch((error: unknown) => {
      throw new RalphError('config', `The check "${name}" cannot run. ${messageOf(error)}`);
    });
  }
}

async function checkVerifier(verifier: Verifier, root: string): Promise<void> {
  const find = (path: string): Promise<Stats | undefined> => stat(resolve(root, path)).catch(() => undefined);
  if ('run' in verifier && verifier.cwd && !(await find(verifier.cwd))?.isDirectory()) {
    throw new Error(`There is no folder ${verifier.cwd}.`);
  }
  if ('module' in verifier && !(await find(verifier.module))?.isFile()) {
    throw new Error(`There is no module ${verifier.module}.`);
  }
  if ('http' in verifier && /^\w+:\/\/[^/?#]*@/.test(verifier.http)) {
    throw new Error('Its address may not hold a user name or a password.');
  }
  if ('file' in verifier) await checkRules(verifier, root);
  if ('message' in verifier) await checkRules(verifier.message, root);
}

async function checkRules({ matches = [], schema }: ContentRules, root: string): Promise<void> {
  for (const source of matches) compilePattern(source);
  if (schema) await compileSchema(schema, root);
}
