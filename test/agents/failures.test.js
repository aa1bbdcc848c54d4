import assert from 'node:assert/strict';
import fc from 'fast-check';
import { classify } from '../../src/agents/failures.ts';
import { resetTimeIn } from '../../src/agents/reset-time.ts';

const PROVIDER = { label: 'Agent', signIn: 'Sign in.' };
const NOW = Date.parse('2026-09-01T10:00Z');

const MESSAGES = {
  usage_limit: [
    "You've hit your limit · resets 5pm (Europe/Vilnius)",
    "You've hit your session limit · resets 5pm (Europe/Vilnius)",
    "You've hit your weekly limit · resets Sep 4 at 5pm (Europe/Vilnius)",
    'Claude usage limit reached. Your limit will reset at 7pm (Asia/Tokyo).',
    'You’ve hit your usage limit. Upgrade, or try again later.',
    'TerminalQuotaError',
    'You have reached your daily gemini-2.5-pro quota limit.',
    'FreeUsageLimitError',
    'The usage limit has been reached',
  ],
  overloaded: [
    'API Error: Server is temporarily limiting requests (not your usage limit)',
    'Repeated 529 Overloaded errors',
    'Request timed out',
    'Selected model is at capacity.',
    'stream disconnected before completion',
    'exceeded retry limit, last status: 429',
    'No capacity available for model',
  ],
  billing: [
    "You've hit your monthly spend limit",
    'Credit balance is too low',
    'Your workspace is out of credits.',
    'Quota exceeded.',
    'Monthly usage limit reached',
  ],
  auth: [
    'Not logged in',
    'OAuth token has expired',
    'exceeded retry limit, last status: 401',
    'Your access token could not be refreshed',
    'IneligibleTierError',
    'Please set an Auth method',
  ],
  context_full: ['Prompt is too long'],
  setup: [
    "error: unknown option '--verbose'",
    "error: unexpected argument '--json' found",
    'Unknown argument: policy',
  ],
  crashed: ['Segmentation fault', 'Read 401 files'],
};

const RESETS = {
  'resets 5pm (Europe/Vilnius)': '2026-09-01T14:00Z',
  'resets 12:30am (Asia/Kolkata)': '2026-09-01T19:00Z',
  'resets 12pm (UTC)': '2026-09-01T12:00Z',
  'will reset at 7am (Asia/Tokyo).': '2026-09-01T22:00Z',
  'resets Nov 1, 3am (America/New_York)': '2026-11-01T08:00Z',
  'resets Jan 2 at 9am (UTC)': '2027-01-02T09:00Z',
  'try again in 2 days 17 hours 14 minutes.': '2026-09-04T03:14Z',
  'Your quota will reset after 3h2m30s.': '2026-09-01T13:02:30Z',
  'Claude AI usage limit reached|1788300000': '2026-09-01T22:00Z',
  'try again at Sep 3rd, 2026 4:05 PM.': '2026-09-03T16:05',
  'try again later.': undefined,
  'resets 5pm (Nowhere/Land)': undefined,
};

describe("providers' messages", () => {
  for (const [kind, texts] of Object.entries(MESSAGES)) {
    for (const text of texts) {
      it(`${kind}: ${text}`, () => assert.equal(classify({ text }, PROVIDER).kind, kind));
    }
  }

  for (const [text, time] of Object.entries(RESETS)) {
    it(`A3: "${text}" is ${time ?? 'no time'}`, () =>
      assert.equal(resetTimeIn(text, NOW), time && Date.parse(time)));
  }

  it('A3: a time with no zone is local', () => {
    const local = (time) => Date.parse(`2026-09-01T${time}`);
    assert.equal(resetTimeIn('try again at 12:16 PM.', local('09:00')), local('12:16'));
  });

  it('A4: a time that has just passed means soon, even across midnight', () => {
    for (const time of ['9:55am (UTC)', '11:50pm (Pacific/Kiritimati)', 'Aug 31, 5pm (UTC)']) {
      const { resetsAt } = classify({ text: `You've hit your limit · resets ${time}` }, PROVIDER, NOW);
      assert.equal(resetsAt, NOW + 60_000, time);
    }
  });

  it('A6: a sign-in problem says how to sign in', () => {
    assert.equal(classify({ text: 'No.', status: 401 }, PROVIDER).message, 'Agent: No.\nSign in.');
  });

  it('reads back any time that a clock in any zone shows in the next 20 hours', () => {
    const zones = fc.constantFrom(...Intl.supportedValuesOf('timeZone'));
    const property = fc.property(zones, fc.nat(365 * 1440), fc.nat(1200), (timeZone, start, minutes) => {
      const clock = (time) => new Date(time).toLocaleTimeString('en-US', { timeZone, timeStyle: 'short' });
      const now = NOW + start * 60_000;
      const stated = now + minutes * 60_000;
      const read = resetTimeIn(`resets ${clock(stated)} (${timeZone})`, now);
      // When the clocks go back, one hour happens twice.
      assert.ok(clock(read) === clock(stated) && Math.abs(read - stated) <= 3_600_000);
    });
    fc.assert(property, { seed: 4, numRuns: 300 });
  });
});
