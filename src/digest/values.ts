const MENTIONS_VALUES = /expected|want|got|actual|received|left|right|was|[!=]=/i;

/** How tools word an expected and an actual value, surest first. */
const WORDINGS = [
  /^(?:expected|want|right)(?: \w+)? *: +(?<expected>.+?),?$/i,
  /^(?:actual|received|got|left|but was)(?: \w+)? *: +(?<actual>.+?),?$/i,
  /expected:? ?<(?<expected>.*)> but was:? ?<(?<actual>.*)>/i,
  /expected (?!values )(?<actual>.+?) to (?:deeply |strictly )?(?:equal|be) (?<expected>.+?)(?: \/\/.*|\.)?$/i,
  /(?:got:?| =) (?<actual>.+?)[,;]? (?:want|wanted|expected):? (?<expected>.+)/i,
  /(?:expected|wanted):? (?<expected>.+?)[,;]? (?:but )?(?:got|found|received|saw):? (?<actual>.+)/i,
  /^(?:AssertionError: )?assert (?<actual>.+?) == (?<expected>.+)/,
  /^(?:AssertionError: )?(?:\w+ differ: )?(?<actual>\S.*?) !==? (?<expected>.+)/,
];

/** The values that a failure's message compares, if it gives each on one line. */
export function valuesIn(message: string[]): { expected: string; actual: string } | undefined {
  const lines = message.filter((line) => line.length < 300 && MENTIONS_VALUES.test(line)).slice(0, 6);
  const found = WORDINGS.flatMap((wording) => lines.map((line) => wording.exec(line)?.groups));
  const [expected, actual] = ['expected', 'actual'].map((side) =>
    found.map((groups) => groups?.[side]).find((value) => value && !/^(?:\|-?|[{[(])$/.test(value)),
  );
  return expected && actual ? { expected, actual } : undefined;
}
