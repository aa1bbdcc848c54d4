import { resolve } from 'node:path';
import type { ErrorObject } from 'ajv';
import { messageOf } from '../errors.ts';
import { isRecord, readText } from './files.ts';

/** Compiles a JSON Schema, given as it is or by its path, into a function that lists what is wrong with data. */
export async function compileSchema(
  source: string | Record<string, unknown>,
  root: string,
): Promise<(data: unknown) => string[]> {
  const label = typeof source === 'string' ? `The schema ${source}` : 'The schema';
  const text = typeof source === 'string' ? await readText(resolve(root, source)) : JSON.stringify(source);
  if (text === null) throw new Error(`${label} does not exist.`);
  try {
    const parsed: unknown = JSON.parse(text);
    if (!isRecord(parsed)) throw new Error('it must be an object');
    // `$async` would make validation give a promise, which looks like a pass.
    const { $schema, $async: _, ...schema } = parsed;
    const Validator = await validatorFor(typeof $schema === 'string' ? $schema : '');
    const ajv = new Validator({ allErrors: true, strict: false, logger: false });
    (await import('ajv-formats')).default(ajv);
    const validate = ajv.compile(schema);
    return (data) => (validate(data) ? [] : (validate.errors ?? []).map(describe));
  } catch (error) {
    throw new Error(`${label} is not valid: ${messageOf(error)}`, { cause: error });
  }
}

async function validatorFor(dialect: string): Promise<typeof import('ajv').Ajv> {
  if (dialect.includes('draft-0')) return (await import('ajv')).Ajv;
  if (dialect.includes('2019')) return (await import('ajv/dist/2019.js')).Ajv2019;
  return (await import('ajv/dist/2020.js')).Ajv2020;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail: unknown = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || 'the top level'} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}
