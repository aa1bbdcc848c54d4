/** No match is longer, so a stream that holds back this much never splits one. */
export const LONGEST_SECRET = 16_384;

/**
 * Each shape of key, after the cues of which every match contains one. Where a pattern has a group, only that group
 * is the secret. Repeats are bounded, which keeps matching linear.
 */
export const KEY_SHAPES: [cues: string, pattern: RegExp][] = [
  [
    'sk-',
    /sk-(?<![a-z]{2}sk-)(?:ant|proj|or|svcacct|admin|live|test)-[\w-]{12,400}|sk-ant-[a-z]{2,8}\d\d-[\w-]{8,400}/g,
  ],
  [
    'sk-',
    /sk-(?<=(?:^|[^A-Za-z\d-]|\dm|\\[nrt])sk-)(?=[\w-]{0,40}[A-Z\d])(?:[\w-]{32,400}|[A-Za-z\d]{20,400})/g,
  ],
  ['glp AgE', /glpat-[\w-]{20,400}|pypi-AgE[\w-]{40,400}/g],
  ['xox xai', /xox[abeprs]-[A-Za-z\d-]{10,400}|xai-[A-Za-z\d]{32,400}/g],
  ['k_l k_t whs', /[sr]k_(?:live|test)_[A-Za-z\d]{16,400}|whsec_[A-Za-z\d+/]{24,400}/g],
  ['hp_ ho_ hu_ hs_ hr_ b_p', /gh[pousr]_[A-Za-z\d]{20,400}|github_pat_\w{22,400}/g],
  ['pm_ gsk hf_ shp p_v n_a', /(?:npm|gsk|hf|shpat|dop_v1|lin_api)_[A-Za-z\d]{32,400}/g],
  ['KIA SIA AIz SG.', /A[KS]IA[A-Z\d]{16}(?![A-Za-z\d])|AIza[\w-]{35}|SG\.[\w-]{22}\.[\w-]{43}/g],
  ['eyJ', /eyJ(?<![\w-]{6}eyJ)[\w-]{10,400}\.eyJ[\w-]{8,8000}\.[\w-]{8,1400}/g],
  ['ya2', /ya29\.[\w-]{20,2000}/g],
  ['://', /:\/\/[^\s/:@"']{0,200}:([^\s/"'<>\\]{1,400})@/g],
  ['://', /:\/\/([\w-]{24,400})@/g],
  ['ks.', /hooks\.slack\.com\/services\/([\w/]{20,200})/g],
  ['rer', /earer (?=[\w.~+/-]{0,60}\d|[\w.~+/-]{32})([\w.~+/-]{16,8000}={0,2})/g],
  ['iza', /uthorization["']?[:=] ?["']?(?:Basic|[Tt]oken) ([\w+/-]{12,2000}={0,2})/g],
  [
    'hTo s_k S_K tKe i-k i-K',
    /(?:_authToken|access_key|ACCESS_KEY|AccountKey|-[Aa]pi-[Kk]ey)["']? ?[:=] ?["']?([\w+/-]{16,400}={0,2})/g,
  ],
];

const SECRET_NAME =
  /(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY)S?(?:_|\d|$)|(?:^|_)(?:KEYS?|PASS|PAT|AUTH|DSN|COOKIE)(?:_|\d|$)|_PWD$/i;
const NAME_OF_A_SETTING =
  /_(?:FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|TYPE|MODE|METHOD|PROVIDER|HOST|DOMAIN|URL|URI|ENDPOINT|HEADER|TTL|STORE|HELPER)$|^GIT_CONFIG_KEY_|PUBLIC/i;
const TRIVIAL_VALUE =
  /^(?:password|postgres|postgresql|changeme|undefined|disabled|required|optional|development|production|localhost|anonymous|\d{1,9})$/i;
const PATH_VALUE = /^(?:[.~]{1,2}[/\\]|\/(?:[a-z.]+|Users|Library|Volumes)\/|[A-Za-z]:[/\\])/;

const ASSIGNMENT = /([A-Za-z_][\w-]*)=(?:"([^"]*)"|'([^']*)'|([^\s"';&|]+))/g;

/** Secrets from outside the environment. They are masked for as long as this process lives, in every run. */
const learned = new Set<string>();

/** Those of them that may stand in a file, since an agent invented them or they are only for tests. */
const madeUp = new Set<string>();

/** From now on, masks those of `variables` that are named like secrets. */
export function learnSecrets(variables: NodeJS.Dict<string>, { mayBeMadeUp = false } = {}): void {
  for (const secret of secretsAmong(variables)) {
    if (mayBeMadeUp && !learned.has(secret)) madeUp.add(secret);
    learned.add(secret);
  }
}

/** Gives a function that finds the user's own secrets in a file, if there are any to find. */
export function knownSecretsIn(): ((bytes: Buffer | null) => string[]) | undefined {
  const known = [...secretsAmong(process.env), ...[...learned].filter((secret) => !madeUp.has(secret))];
  return known.length > 0 ? (bytes) => known.filter((secret) => bytes?.includes(secret)) : undefined;
}

/** The same for each `NAME=value` in a shell command. */
export function learnSecretsIn(command: string): void {
  for (const [, name = '', double, single, bare] of command.matchAll(ASSIGNMENT)) {
    const value = double ?? single ?? bare;
    // That names another variable, and the agent needs to see which.
    if (single !== undefined || !/^[$%]/.test(value!)) learnSecrets({ [name.replaceAll('-', '_')]: value });
  }
}

/** A pattern for the learned secrets and those in `env`, if there are any. */
export function secretValues(env: NodeJS.ProcessEnv): RegExp | undefined {
  const values = [...secretsAmong(env), ...learned]
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), percentEncoded(value)])
    .flatMap((value) => value.match(/.{1,8000}/gs) ?? []);
  if (values.length === 0) return undefined;
  const longestFirst = [...new Set(values)].sort((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g');
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function secretsAmong(variables: NodeJS.Dict<string>): string[] {
  return Object.entries(variables)
    .filter(([name]) => SECRET_NAME.test(name) && !NAME_OF_A_SETTING.test(name))
    .flatMap(([, value]) => secretParts(value ?? ''));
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
