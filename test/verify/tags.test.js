import assert from 'node:assert/strict';
import fc from 'fast-check';
import { readTags } from '../../src/verify/tags.ts';

const PROMPT = `# Goal

Make the cart handle discounts. When every test is passing, print this line:

<promise>COMPLETE</promise>

Take care of rounding as well.

# Latest verdict

\`\`\`
expected the page to hold <blocked>no account</blocked>
\`\`\`

- Only when the whole goal is met, end with <promise>what you completed</promise>.
- To pass something on to later attempts, write <lesson>what you learned</lesson>.
`;
const NONE = { promise: null, blocked: null, lessons: [] };
const DONE = '<promise>COMPLETE</promise>';

describe('readTags', () => {
  const MEANT = [
    [DONE, { promise: 'COMPLETE' }],
    [`All tests pass.\r\n\r\n${DONE}\r\n`, { promise: 'COMPLETE' }],
    [`Every test is passing. ${DONE}`, { promise: 'COMPLETE' }],
    [`done ${DONE}`, { promise: 'COMPLETE' }],
    [`It does not crash now ${DONE}`, { promise: 'COMPLETE' }],
    [`**${DONE}** Nothing remains.`, { promise: 'COMPLETE' }],
    [`I ran \`npm test\`:\n\`\`\`sh\nok\n\`\`\`\n${DONE}`, { promise: 'COMPLETE' }],
    [`All tests pass.\n\n\`${DONE}\`\n`, { promise: 'COMPLETE' }],
    [`${PROMPT}${DONE}`, { promise: 'COMPLETE' }],
    ['<PROMISE>\n  Fixed `total`\n</PROMISE>', { promise: 'Fixed `total`' }],
    ['<promise> </promise>', { promise: '' }],
    [`I cannot give <promise> yet, I thought. But now:\n${DONE}`, { promise: 'COMPLETE' }],
    ['I cannot write the file: <blocked>Which key?</blocked>', { blocked: 'Which key?' }],
    ['I cannot go on <blocked>Which key?</blocked>', { blocked: 'Which key?' }],
    [`<lesson>a</lesson><lesson>Give ${DONE}</lesson>`, { lessons: ['a', `Give ${DONE}`] }],
    [
      `<lesson>It does not use floats</lesson> ${DONE}`,
      { promise: 'COMPLETE', lessons: ['It does not use floats'] },
    ],
  ];
  for (const [message, tags] of MEANT) {
    it(`reads ${JSON.stringify(message.slice(-70))}`, () => {
      assert.deepEqual(readTags(message, PROMPT), { ...NONE, ...tags });
    });
  }

  const NOT_MEANT = {
    'the whole prompt': PROMPT,
    'the prompt with numbered lines': PROMPT.replace(/^/gm, '12\t'),
    'the prompt on one line': PROMPT.replace(/\s+/g, ' '),
    'the prompt as JSON': JSON.stringify({ prompt: PROMPT }),
    'a tag in passing': `I cannot give ${DONE} yet`,
    'a tag at the end of a refusal': `Two tests fail, so I won't output ${DONE}.`,
    'a tag that is put off': `When they pass I will print:\n${DONE}`,
    'a tag as a subject': `${DONE} is what I am meant to say.`,
    'inline code': `The goal has \`${DONE}\`.`,
    'code that is introduced': `The goal has:\n\`${DONE}\``,
    'a fence': `The file says:\n\`\`\`\n${DONE}\n<blocked>x</blocked>\n\`\`\``,
    'a block quote': `> ${DONE}`,
    'quotation marks': `Expected "${DONE}"`,
    'a question that is put off': 'If I were stuck I would write: <blocked>why</blocked>',
    'a tag that never closes': '<promise>COMPLETE',
  };
  for (const [what, message] of Object.entries(NOT_MEANT)) {
    it(`V2: ignores ${what}`, () => assert.deepEqual(readTags(message, PROMPT), NONE));
  }

  it('V2: ignores any run of lines from the prompt that is more than a bare tag', () => {
    const lines = PROMPT.split('\n');
    for (let from = 0; from < lines.length; from++) {
      for (let to = from + 1; to <= lines.length; to++) {
        const echo = lines.slice(from, to).join('\n');
        if (echo.trim() !== DONE) assert.deepEqual(readTags(echo, PROMPT), NONE, echo);
      }
    }
  });

  it('V2: finds nothing in an echo of any prompt', () => {
    const part = fc.constantFrom(DONE, '<blocked>b</blocked>', '<lesson>', '```', '\n', 'Text. ', '`');
    fc.assert(
      fc.property(fc.array(part), (parts) => {
        const prompt = `# Goal\n${parts.join('')}`;
        assert.deepEqual(readTags(`Read:\n${prompt}\nBye`, prompt), NONE);
      }),
      { seed: 2 },
    );
  });
});
