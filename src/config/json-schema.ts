import * as z from 'zod';
import { configSchema } from './schema.ts';

/** The JSON Schema of `ralph.json`, for completion in the editor. */
export function configJsonSchema(): z.core.JSONSchema.JSONSchema {
  return {
    ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }),
    allowComments: true,
    allowTrailingCommas: true,
  };
}
