const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: 1000 };
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
/** A time of day this far back means that the provider is late, not that it means tomorrow. */
const JUST_PASSED = 2 * HOUR;

const EPOCH = /limit reached\|(\d{10})\b/;
const AMOUNT =
  /(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)(?![a-z])/gi;
const AFTER = new RegExp(`(?:again|resets?|retry) (?:in|after) ((?:${AMOUNT.source}(?:,| |and)*)+)`, 'i');
const AT = new RegExp(
  '(?:again|resets?)(?: at| on)? ' +
    `(?:(?<month>${MONTHS.join('|')})[a-z]* (?<day>\\d\\d?)(?:st|nd|rd|th)?,? (?:(?<year>\\d{4}),? )?(?:at )?)?` +
    '(?<hour>\\d\\d?)(?=:|\\s?[ap]m)(?::(?<minute>\\d\\d))?\\s?(?<half>[ap]m)?(?: ?\\((?<zone>[\\w/+-]+)\\))?',
  'i',
);

/** When a provider's message says that a limit lifts, in epoch milliseconds. It may lie in the past. */
export function resetTimeIn(message: string, now: number): number | undefined {
  const epoch = EPOCH.exec(message)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const amounts = AFTER.exec(message)?.[1]?.matchAll(AMOUNT);
  if (amounts) {
    return [...amounts].reduce(
      (time, [, count, unit]) => time + Number(count) * UNITS[unit![0]!.toLowerCase()]!,
      now,
    );
  }
  const stated = AT.exec(message)?.groups;
  return stated && nextOccurrence(stated, now);
}

function nextOccurrence(stated: Record<string, string | undefined>, now: number): number | undefined {
  const offsetAt = zoneOffsets(stated.zone);
  if (!offsetAt) return undefined;
  const { half, month, day, year } = stated;
  const hour = half
    ? (Number(stated.hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0)
    : Number(stated.hour);
  const instant = (...date: [number, number, number]): number => {
    const wall = Date.UTC(...date, hour, Number(stated.minute ?? 0));
    // Twice, because the clocks may change between the first guess and the answer.
    return wall - offsetAt(wall - offsetAt(wall));
  };
  const today = new Date(now + offsetAt(now));
  if (!month) {
    return [-1, 0, 1]
      .map((days) => instant(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + days))
      .find((time) => time > now - JUST_PASSED);
  }
  const inYear = (number: number): number =>
    instant(number, MONTHS.indexOf(month.toLowerCase()), Number(day));
  if (year) return inYear(Number(year));
  return [-1, 0, 1]
    .map((years) => inYear(today.getUTCFullYear() + years))
    .find((time) => time > now - 180 * DAY);
}

/** How far a zone's clocks are ahead of UTC at an instant. No zone means the local one; an unknown one gives undefined. */
function zoneOffsets(timeZone: string | undefined): ((time: number) => number) | undefined {
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return (time) => {
      const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
      return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
    };
  } catch {
    return undefined;
  }
}
