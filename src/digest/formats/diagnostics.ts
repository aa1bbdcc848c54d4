import { pattern, type Rule, rules } from './rule.ts';

/** A file name with an extension, or one of the few that have none. */
export const FILE =
  /(?:[A-Za-z]:)?[^\s:()'"`,<>|=]{0,240}(?:\.[A-Za-z][\w+]{0,9}|Makefile|Dockerfile|\/\w+(?=:\d+:\d))/;
const AT = pattern`${FILE}(?::\d+(?:[:.]\d+)?(?:-[\d:.]+)?|\(\d+(?:,\d+){0,3}\)|:\[\d+(?:,\d+)?\]|: line \d+)`;

/** Code that the user did not write. */
export const LIBRARY =
  /node_modules[/\\]|(?:site|dist)-packages|[( ]node:|^node:|\(internal\/|\(<anonymous>\)|\(native|\(index \d+\)|<frozen |\bext:|\/lib\/(?:python|pypy|ruby|perl|jvm|rustlib|go)[\d.-]*\/|\/usr\/(?:local\/)?(?:include|share|lib\w*|go)\/|\/gems\/|\/vendor\/|\/rustc\/|\.cargo\/registry|\/go[\w.-]*\/(?:src\/(?:runtime|testing|reflect|sync|net|time|internal)|pkg\/mod)\/|_testmain\.go|sysdeps\/|\/(?:nptl|csu)\/|<internal:|libsanitizer|(?:\bat |^)(?:\S+\/)?(?:javax?|jdk|sun|junit|kotlin|scala|System|Microsoft|Xunit|NUnit|org\.(?:junit|opentest4j|apache|gradle|testng|hamcrest|assertj|mockito|springframework))\./;

/** Chatter that every run of a tool prints. These come before all other rules. */
export const CHATTER: Rule[] = [
  ...rules('log', [/^(?:\w, )?[[(]?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?!.{0,16} (?:\+\d+|-\d+:))/]),
  ...rules('aside', [/^console\.(?:log|error|warn|info|debug)$|^● Console$/]),
  ...rules('aside', [/^std(?:out|err) \| /], { until: /^$/ }),
  ...rules('aside', [/^-+ Captured .* -+$|^=+ (?:warnings summary|slowest .*durations) =+$/], {
    until: /^(?:_+|=+) .* [_=]+$/,
  }),
  ...rules('aside', [/^=+ PASSES =+$/], { until: /^=+ .* =+$/ }),
  ...rules('aside', [/^-+ live log .* -+$/], {
    until: /^(?:PASSED|FAILED|SKIPPED|XFAIL|ERROR +\[|\S+\.py::|=+ )/,
  }),
  ...rules('aside', [/^Pending:|^There (?:was|were) \d+ (?:skipped|risky|incomplete) tests?:$/], {
    until: /^Failures:|^There /,
  }),
  ...rules('border', [
    /^={3,} \D.* ={3,}$|^⎯{3,}|^(?:[Ff]ailures|Failed examples|Errors|Results|FAILURES|Test Summary Report):?$|^\w+ ━{9,}$|^There (?:was|were) \d+ \w+:$/,
    /^(?:Finished in|Randomized with seed|Ran all test|Ran \d+ tests? across|Node\.js v\d|TAP version|running \d+ tests?)|^\d+\.\.\d+$/,
    /^\d+\) (?:Failure|Error):$|^(?:Failure|Error):$|^\[[-=]{10}\]|^=== PAUSE |^(?:PASS|OK|FAILURES!+|ERRORS!)$|^-+\|-+\|/,
    /^(?:Compiling|Checking|Downloading|Downloaded|Finished|Fresh) \S+ (?:v\d|profile)|^\[ *\d+%\] (?:Buil|Link)|^\[\d+\/\d+\] [A-Z]/,
    /^g?make(?:\[\d+\])?: (?:Entering|Leaving) |^(?:\S+: )?In (?:function|member function|instantiation of|file included from|constructor) /,
  ]),
  ...rules('ending', [
    /^(?:g?make|mingw32-make)(?:\[\d+\])?: (?:\*\*\* \[|Target .* not remade)|^ninja: build stopped|^collect2: error/,
    /^error: (?:could not compile|(?:doc)?test failed, to rerun|aborting due to|\d+ targets? failed|script ".*" exited)/,
    /^error Command failed with exit code|^ELIFECYCLE\b|^exit status \d+$|^(?:BUILD|Build) FAIL|^(?:> Task )?:\S+ FAILED$|^!{3,} .* !{3,}$/,
  ]),
  ...rules('noise', [
    /^> \S+@\S+ \S+$|^A complete log of this run|^note: run with `RUST_BACKTRACE|^stack backtrace:$|^from \S+:\d+[:,]$|^E$|^>>> \w+=|^\[\.\.\.\]$|^[\w./]+\.[\w.()*]+\(\)$/,
    /^(?:For more information|Some errors have detailed|Hint: make sure your test modules|To see the full stack|Re-run Maven|Please refer to )|^(?:-> )?\[Help 1\]/,
    /^(?:generatedMessage: \w+|code: 'ERR_ASSERTION'|operator: '\w+'|diff: 'simple'),?$|^(?:Message:|Stack:|at <Jasmine>|--)$/,
    /^\.\.\. \d+ (?:more|lines matching)|^(?:goroutine \d+ \[|created by )|^\d+: +(?:0x[\da-f]+ - |<?\w+::\S|rust_begin_unwind|__rustc)/,
    /^[\w./-]+(?:\.\(\*?\w+\))?[\w.]*\((?:(?:[{}, .?]|0x[\da-f]+)*0x[\da-f]+[{}, .?]*|\.\.\.)\)$/,
    /^(?:\S+\.py )?[.FEsxX]+ +\[ *\d+%\]$|^[.FES*]{4,}(?: +\d+ \/ \d+ \( *\d+%\))?$|\[[#=> .-]{10,}\]|[█░▒▓━]{8,}.*\d%/,
  ]),
];

/** What compilers, linters and runtimes print. The first rule that matches decides. */
export const DIAGNOSTICS: Rule[] = [
  ...rules('source', [
    /^(?:[>❯] *)?(?:\d+ +)?\d* *[|│┃┆╵╷·](?: |$)|^\d+ +(?:[+~-] |\d+ │)|^[\^~][\^~ -]*$|^[│╰╭├└┌]─*[─│ ┬]*$/,
  ]),
  ...rules('noise', [/^[-+=_*#~―─━═✀. ]{3,}$|^[─━]$/]),
  ...rules('pointer', [pattern`^(?:-->|[┌╭,][─-]+[[▸]?) ?${AT}`]),
  ...rules('log', [
    /^\[? ?(?:TRACE|DEBUG|INFO|trace|debug|info)(?: ?\]|:| {2})|^(?:TRACE|DEBUG|INFO) |^(?:ERROR|WARNING|CRITICAL)(?: {2,}\S+:\S+:\d+ |:[\w.]+:)/,
    /^\{.{0,80}"(?:level|severity)": ?|^(?:time|ts|level)=\S+ /,
  ]),
  ...rules('note', [
    pattern`^${AT}:? (?:note|help|remark|info)\b|^${AT}: {3}required (?!from here)`,
    /^(?:= )?(?:note|help|hint|Hint|Note|Help)(?:\[\w+\])?:|^Did you mean\b/,
  ]),
  ...rules('frame', [
    /^(?:#\d* +)?(?:at:?|from|in|❯|›|location:) .*(?:[:(]\d+|:line \d+|\bline \d+|\((?:<anonymous>|native|Native Method|Unknown Source|index \d+)\))/,
    /^File ".+", line \d+|^\((?:in|from) .* file .*, line \d+|^at [\w$.<>`]+\(.*\)$|^[\w$./<>]+\((?:[\w$]+\.(?:java|kt|scala):\d+|Native Method)\)$|^#\d+ +(?:0x[\da-f]+ in |\S+\(\d+\): )|^(?:at|by) 0x[\dA-F]+: /,
    pattern`^(?:# )?${AT}(?::? ?in [\w\x60'<]| \+0x[\da-f]+$|:?$|: +required from here|: \w+(?:Error|Exception)$)`,
    pattern`^(?:async |new )?[\w$.<>[\] ]{1,120} \((?:file://|node:)?\S+:\d+:\d+\)$|^(?:file://|node:)\S+:\d+(?::\d+)?$`,
  ]),
  ...rules('error', [pattern`^In ${FILE} line \d+:$`], { paragraph: true }),
  ...rules('warning', [
    pattern`^${AT}(?::| -)? +(?:\[?[Ww]arn(?:ing)?\b|\w*Warning:)`,
    /^\d+:\d+:? +(?:warning|⚠) |^(?:warning|Warning|WARNING|WARN|warn|npm warn|npm WARN)\b|^\(node:\d+\) |^(?:▲ )?\[WARN(?:ING)?\]|^\[warn\]|^w: |^[⚠!] \S+\(\S+\): /,
  ]),
  ...rules('error', [
    pattern`^(?:\S+: )?${AT}(?::| -)? +(?:\[?(?:fatal )?[Ee]rror\b|undefined reference|multiple definition|\*\*\* )`,
    /^\d+:\d+:? +(?:error|✖|×) |^(?:[✘X] )\[ERROR\] |^error(?:\[[\w-]+\]| [A-Z]+\d+):|^e: |^ERROR(?:\[\w+\])? in |^Diff in \S+(?: at line \d+)?:$|^CMake Error\b/,
    /: undefined reference to |^Undefined symbols|: (?:fatal )?error [A-Z]+\d+:|^(?:\S+: )?(?:ld|ld\.lld|lld): (?:error|cannot)/,
    pattern`^${AT} (?:lint/|parse|assist/)|^${FILE} (?:format|organizeImports) ━`,
  ]),
  ...rules('finding', [pattern`^(?:[\w.]{2,8}: |\[\w+\] )?${AT}(?::| -)? +\S`, /^\d+:\d+:? +\S.* {2}\S+$/]),
  ...rules('exception', [
    /^(?:Uncaught |Caused by: |Exception in thread ".*" |PHP |\*\* \()?(?:[\w$]+(?:\.|::|\\))*(?:[A-Z]\w*)?(?:Error|Exception|Failure|Fault|Exit|Interrupt)(?: \[\w+\])?(?:[:)]|$)/,
    /^Traceback\b|^(?:panic|fatal error|fatal|FATAL|FATAL ERROR|Fatal error|PHP \w+ error|Parse error|error|ERROR):|^thread '.*panicked at|^Unhandled exception/,
    /^npm (?:error|ERR!)|^ERR_PNPM_|^==\d+==ERROR|Assertion .*failed|Segmentation fault|\(core dumped\)|^WARNING: DATA RACE/,
  ]),
  ...rules('value', [
    /^(?:[-+] )?(?:[Ee]xpected|EXPECTED|[Aa]ctual|ACTUAL|[Rr]eceived|[Gg]ot|[Ww]ant(?:ed)?|left|right|[Bb]ut(?: was| got)?|Which is|Difference)\b/,
    /^E {2,}\S|^(?:---|\+\+\+) \S|^@@ |^\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|^assert(?:ion)?\b/,
  ]),
  ...rules('heading', [pattern`^${FILE}:?$`]),
];

/** Says that two things differ. */
export const COMPARISON =
  /\b(?:expected|expecting|actual|received|got|wanted|want|assert\w*|mismatch\w*|differs?|instead of|should (?:be|equal|have)|but was)\b| !==? /i;

/** Sounds like a failure, in any tool's words. */
export const ALARM =
  /\b(?:fail(?:s|ed|ure|ing)?|errors?|fatal|critical|exception|panic\w*|abort\w*|crash\w*|wrong|incorrect|invalid|illegal|missing|broken|bad|unexpected|undefined|unknown|unable|cannot|can't|could not|couldn't|denied|refused|violat\w+|exceed\w*|too (?:many|few|long|large|big|low|high)|not (?:found|met|match|equal|allowed|defined|formatted)|no such|must|timed out|killed|would reformat)\b|[✗✘✖❌]/i;

/** Mentions failure only to deny it. */
export const ALL_CLEAR =
  /\b(?:0|no|without) (?:errors?|fail\w+)|\b(?:errors?|fail\w+)["']?[:=] ?(?:0|null|false|none)\b/gi;
