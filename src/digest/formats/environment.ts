import type { FailureKind } from '../types.ts';

/** Package managers, git and the like saying that they cannot go on. No program under test talks like this. */
export const TOOL_TROUBLE: [FailureKind, RegExp][] = [
  [
    'auth',
    /^npm (?:error|ERR!) code (?:E401|E403|ENEEDAUTH|EOTP)|ERR_PNPM_FETCH_40[13]|^error .*Request failed \\?"40[13]|YN0041/,
  ],
  [
    'auth',
    /^fatal: (?:Authentication failed|could not read (?:Username|Password))|^fatal: unable to access .* error: 40[13]|Permission denied \(publickey/,
  ],
  [
    'auth',
    /^(?:ERROR|WARNING): (?:HTTP error 40[13] while getting|401 Error, Credentials)|^(?:go: |\S+\.go:\d+:\d+: ).*reading http\S+ 40[13] /,
  ],
  [
    'auth',
    /Could not transfer artifact .*(?:40[13]|Unauthorized)|^(?:docker: )?Error response from daemon: .*(?:unauthorized|pull access denied)/,
  ],
  [
    'auth',
    /^Unable to locate credentials|^error: (?:no token found|You must be logged in)|^failed to get successful HTTP response .* got 40[13]|gh auth login/,
  ],
  [
    'permission',
    /^npm (?:error|ERR!) code (?:EACCES|EPERM|EROFS)|^ERROR: Could not install packages .*Permission denied|^fatal: detected dubious ownership/,
  ],
  [
    'permission',
    /permission denied while trying to connect to the [Dd]ocker|^sudo: .*(?:password is required|terminal is required)/,
  ],
  [
    'infra',
    /^npm (?:error|ERR!) code (?:ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|ENOSPC|E5\d\d|E429|\w*CERT\w*)|ERR_PNPM_(?:META_FETCH_FAIL|FETCH_5)/,
  ],
  [
    'infra',
    /^fatal: unable to access '|^ssh: (?:Could not resolve|connect to) host|Cannot connect to the Docker daemon|trouble with your network connection/,
  ],
  [
    'infra',
    /^WARNING: Retrying .* after connection broken|^(?:go: |\S+\.go:\d+:\d+: ).*(?:dial tcp|proxyconnect)|^\[\d+\] Could(?:n't| not) (?:resolve|connect)/,
  ],
  [
    'infra',
    /Could not transfer artifact |^Could not (?:GET|HEAD) 'http|error NU1301:|^Could not (?:fetch specs|reach host)/,
  ],
  [
    'dependency',
    /^npm (?:error|ERR!) (?:code (?:E404|ETARGET|ERESOLVE|ENOTCACHED|EBADENGINE|EBADPLATFORM)|npx canceled due to missing|could not determine executable)|ERR_PNPM_(?:FETCH_404|NO_MATCHING_VERSION)/,
  ],
  [
    'dependency',
    /^ERROR: (?:No matching distribution|Could not find a version)|^\S*python[\d.]*(?:\.exe)?: No module named (?:pytest|nose2?|behave|pyflakes|pycodestyle|pyright|bandit|mypy|ruff|flake8|pylint|black|tox|nox|coverage|pip|build|isort)/,
  ],
  [
    'dependency',
    /^error: (?:no matching package named|failed to select a version|no such (?:sub)?command|toolchain '.*' is not installed|linker `.*` not found|failed to (?:get|download) )/,
  ],
  [
    'dependency',
    /Could not resolve (?:dependencies for project|all (?:files|dependencies|artifacts))|^Could not find gem |Bundler::GemNotFound|^bundler: command not found|error NU110[12]:/,
  ],
  [
    'dependency',
    /Cannot access \S+ \(.*\) in offline mode|^(?:go: |\S+\.go:\d+:\d+: ).*(?:module lookup disabled|requires go >=)|^Could NOT find \w+ \(missing|error while loading shared libraries|JAVA_HOME is (?:not set|set to an invalid)/,
  ],
];

/** The operating system refusing. A program may provoke and log this, so it counts only as the last word. */
export const SYSTEM_TROUBLE: [FailureKind, RegExp][] = [
  [
    'infra',
    /ENOSPC: |No space left on device|: no space left on device|Disk quota exceeded|Cannot allocate memory|EMFILE: /,
  ],
  [
    'infra',
    /^curl: \((?:6|7|28|35|60)\)(?!.*(?:localhost|127\.0\.0\.1) port [3458]\d{3}\b)|getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|Temporary failure in name resolution|EADDRINUSE: |\[Errno \d+\] Address already in use/,
  ],
  [
    'infra',
    /(?:ECONNREFUSED |connect to |dial tcp |port ).*\b(?:5432|3306|6379|27017|9200|5672|9092|1433|11211)\b|^psql: error: connection to server/,
  ],
  ['dependency', /Cannot find module '\S*[/\\]node_modules[/\\]/],
  ['auth', /^curl: \(22\) .* 40[13]|password authentication failed for user/],
  [
    'permission',
    /\b(?:EACCES: permission denied|EPERM: operation not permitted|EROFS: read-only)|\[Errno (?:1|13|30)\] |\(os error (?:13|30)\)|\(Errno::EACCES\)|\(Permission denied\)$/,
  ],
  [
    'permission',
    /^[\w./-]+(?:\[\d+\])?: (?:(?:line )?\d+: )?\S.*: (?:Permission denied|Read-only file system|Operation not permitted)$|\b(?:open|mkdir|fork\/exec) \S+: permission denied$/,
  ],
];

/** A shell, make or env finding no program. The group is its name. */
export const NO_PROGRAM = [
  /^(?:\S*\/)?(?:ba|da)?sh(?:: (?:line )?\d+)?: (?:exec: )?([^\s:]+): (?:command )?not found$/,
  /^zsh(?::\d+)?: command not found: (\S+)$/,
  /^(?:g?make(?:\[\d+\])?|\S*env): ['‘]?([^\s:'’]+)['’]?: (?:No such file or directory|[Cc]ommand not found)$/,
  /^\S*sh(?:: (?:line )?\d+)?: (\S+): No such file or directory$/,
  /^'(\S+)' is not recognized as an internal or external command|The term '(\S+)' is not recognized/,
];

/** A runtime finding no module. The group is its name. */
export const NO_MODULE = [
  /ModuleNotFoundError: No module named '([\w-]+)'/,
  /(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)|Could not resolve|Can't resolve) ['"]((?:@[\w.-]+\/)?\w[\w.-]*)[^'"]*['"]/,
  /cannot load such file -- ([\w-]+)/,
];

/** Names that are surely not the project's own, for when there is no manifest to ask. */
export const WELL_KNOWN = new Set(
  `node npm npx pnpm yarn bun deno tsc tsx jest vitest mocha ava eslint prettier biome vite webpack esbuild rollup next playwright
  python python3 pip uv poetry pytest ruff mypy flake8 pylint black tox go gofmt golangci-lint cargo rustc gcc g++ cc clang make cmake
  ninja java javac mvn gradle dotnet ruby bundle rspec rubocop php composer phpunit perl docker git jq yq curl wget psql shellcheck bats
  terraform kubectl helm protoc pandoc aws gcloud
  numpy pandas scipy sklearn matplotlib torch tensorflow requests httpx aiohttp flask django fastapi pydantic sqlalchemy psycopg2 psycopg
  yaml boto3 redis celery jinja2 click lxml bs4 PIL cv2 dotenv dateutil pytz jwt cryptography hypothesis freezegun pymongo openpyxl rich
  express react react-dom vue svelte lodash axios zod chai sinon supertest typescript ts-node ts-jest jsdom pg mongoose fastify koa chalk
  commander dayjs moment date-fns uuid jsonwebtoken js-yaml @eslint/js typescript-eslint @babel/core rails sinatra nokogiri`.split(
    /\s+/,
  ),
);

export const LINT_WORDS =
  /\b(?:\w*lint\w*|ruff|flake8|pycodestyle|mypy|pyright|prettier|biome|\w*fmt|format|black|isort|rubocop|shellcheck|clippy|vet|staticcheck|cppcheck|clang-tidy|checkstyle|phpcs|phpstan|credo|standard)\b/i;
export const BUILD_WORDS =
  /\b(?:build|compile|bundle|tsc|typecheck|g?make|cmake|ninja|gcc|g\+\+|cc|clang|javac|rustc|esbuild|webpack|rollup|vite)\b/i;
export const TEST_WORDS =
  /test|spec\b|\b(?:jest|mocha|ava|tap|tape|jasmine|bats|prove|check|verify|e2e|smoke)\b/i;

/** Diagnostics that only a compiler gives, and that only a linter gives. */
export const COMPILER_SAYS =
  /\berror(?:\[E\d+\]| (?:TS|CS)\d+)|undefined reference|CompileError|SyntaxError|IndentationError|\[ERROR\] /;
export const LINTER_SAYS = /^\d+:\d+ |\b(?:[A-Z]{1,3}\d{3,4}|clippy::|lint\/)|\[[a-z]+(?:-[a-z]+)*\]$/;
