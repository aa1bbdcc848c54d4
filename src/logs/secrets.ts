/** No match is longer, so a stream that holds back this much never splits one. */
export const LONGEST_SECRET = 16_384;

/** Where a pattern has a group, only that group is the secret. Repeats are bounded, which keeps matching linear. */
export interface Secrets {
  /** Most text has no secret, and one quick search for a character and what precedes it shows that. */
  cue?: RegExp;
  patterns: RegExp[];
}

const KEY_SHAPES: Secrets[] = [
  {
    cue: /-(?<=(?:sk|glpat|xox.|xai|pypi|pi)-)[\w-]{3}/,
    patterns: [
      /sk-(?<![a-z]{2}sk-)(?:ant|proj|or|svcacct|admin|live|test)-[\w-]{12,400}/g,
      /sk-(?<=(?:^|[^A-Za-z\d-]|\dm|\\[nrt])sk-)(?=[\w-]{0,40}[A-Z\d])(?:[\w-]{32,400}|[A-Za-z\d]{20,400})/g,
      /sk-ant-[a-z]{2,8}\d\d-[\w-]{8,400}|glpat-[\w-]{20,400}|pypi-AgE[\w-]{40,400}/g,
      /xox[abeprs]-[A-Za-z\d-]{10,400}|xai-[A-Za-z\d]{32,400}/g,
      /-[Aa]pi-[Kk]ey["']? ?[:=] ?["']?([\w+/-]{16,400}={0,2})/g,
    ],
  },
  {
    cue: /_(?:(?<=(?:k_live|k_test|whsec|gh.|pat|npm|gsk|hf|v1|api)_)[\w+/]{16}|key|KEY|authToken)/,
    patterns: [
      /[sr]k_(?:live|test)_[A-Za-z\d]{16,400}|whsec_[A-Za-z\d+/]{24,400}/g,
      /gh[pousr]_[A-Za-z\d]{20,400}|github_pat_\w{22,400}/g,
      /(?:npm|gsk|hf|shpat|dop_v1|lin_api)_[A-Za-z\d]{32,400}/g,
      /(?:_authToken|access_key|ACCESS_KEY)["']? ?[:=] ?["']?([\w+/-]{16,400}={0,2})/g,
    ],
  },
  {
    cue: /:\/\//,
    patterns: [
      /:\/\/[^\s/:@"']{0,200}:([^\s/"'<>\\]{1,400})@/g,
      /:\/\/([\w-]{24,400})@/g,
      /hooks\.slack\.com\/services\/([\w/]{20,200})/g,
    ],
  },
  {
    cue: /[GIJK](?<=SG|AI|eyJ|AK|ASI|tK)/,
    patterns: [
      /A[KS]IA[A-Z\d]{16}(?![A-Za-z\d])|AIza[\w-]{35}|SG\.[\w-]{22}\.[\w-]{43}/g,
      /eyJ(?<![\w-]{6}eyJ)[\w-]{10,400}\.eyJ[\w-]{8,8000}\.[\w-]{8,1400}/g,
      /AccountKey=([\w+/]{16,400}={0,2})/g,
    ],
  },
  {
    patterns: [
      /ya29\.[\w-]{20,2000}/g,
      /earer (?=[\w.~+/-]{0,60}\d|[\w.~+/-]{32})([\w.~+/-]{16,8000}={0,2})/g,
      /uthorization["']?[:=] ?["']?(?:Basic|[Tt]oken) ([\w+/-]{12,2000}={0,2})/g,
    ],
  },
];

const SECRET_NAME =
  /(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY)S?(?:_|\d|$)|(?:^|_)(?:KEYS?|PASS|PAT|AUTH|DSN|COOKIE)(?:_|\d|$)|_PWD$/i;
const NAME_OF_A_SETTING =
  /_(?:FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER|HOST|DOMAIN|URL|URI|ENDPOINT|HEADER|TTL|STORE|HELPER)$|^GIT_CONFIG_KEY_|PUBLIC/i;
const TRIVIAL_VALUE =
  /^(?:password|postgres|postgresql|changeme|undefined|disabled|required|optional|development|production|localhost|anonymous|\d{1,9})$/i;
const PATH_VALUE = /^(?:[.~]{1,2}[/\\]|\/(?:[a-z.]+|Users|Library|Volumes)\/|[A-Za-z]:[/\\])/;

/** The known key shapes, and the values of the variables in `env` that are named like secrets. */
export function knownSecrets(env: NodeJS.ProcessEnv): Secrets[] {
  const values = Object.entries(env)
    .filter(([name]) => SECRET_NAME.test(name) && !NAME_OF_A_SETTING.test(name))
    .flatMap(([, value]) => secretParts(value ?? ''))
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), percentEncoded(value)])
    .flatMap((value) => value.match(/.{1,8000}/gs) ?? []);
  if (values.length === 0) return KEY_SHAPES;
  const longestFirst = [...new Set(values)].sort((a, b) => b.length - a.length);
  return [{ patterns: [new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g')] }, ...KEY_SHAPES];
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Logs are masked line by line, so a value of several lines is a secret for each of them. */
function secretParts(value: string): string[] {
  return value
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line.length >= (/\d/.test(line) ? 6 : 8) && !line.startsWith('-----'))
    .filter((line) => !TRIVIAL_VALUE.test(line) && !PATH_VALUE.test(line));
}

function percentEncoded(value: string): string {
  return encodeURIComponent(Buffer.from(value).toString());
}
