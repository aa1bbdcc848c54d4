import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { learnSecrets } from './secrets.ts';

/** Such as `.env`, `.env.local`, `.envrc` and `docker.env`. A template's values are no secrets. */
const ENV_FILE = /(?:\.env|\.envrc|(?:^|\/)\.env[.-](?!example$|sample$|template$|dist$)[^/]+)$/i;

/** Is told of the files in `root` that are new or have changed, and learns the secrets of the `.env` files among them. */
export function envFileWatcher(root: string): {
  notice: (path: string) => void;
  learnSecrets: (byAgent?: boolean) => Promise<void>;
} {
  const unread: string[] = [];
  return {
    notice(path) {
      if (ENV_FILE.test(path)) unread.push(path);
    },
    async learnSecrets(byAgent = false) {
      for (const path of unread.splice(0)) {
        const bytes = await readFile(join(root, path)).catch(() => undefined);
        learnSecrets(parseEnv(new TextDecoder().decode(bytes)), {
          mayBeMadeUp: byAgent || /\.(?:test|testing|ci)$/.test(path),
        });
      }
    },
  };
}
