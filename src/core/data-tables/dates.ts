export type DateOrder = 'dmy' | 'mdy';

const datePattern = /^(\d{4}|\d\d?)([-./])(\d\d?)\2(\d{4}|\d\d?)(?:(?:T|,? +)(.+))?$/i;
const timePattern = /^(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?\s*([ap]m)?\s*(?:z|utc|([+-]\d\d):?(\d\d)?)?$/i;
/** n8n's own form, on a day that every month has. Nearly every exported date is one, and needs no work. */
const plainlyValid = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3])(:[0-5]\d){2}\.\d{3}Z$/;

const twoDigits = (value: string | number) => String(value).padStart(2, '0');

/** A time of day in ISO form with its offset, which is UTC unless one is given. */
function isoTime(text: string): string | undefined {
  const [, hours, minutes, seconds = '00', fraction = '', half, offset, offsetMinutes = '00'] =
    timePattern.exec(text) ?? [];
  if (hours === undefined || (half && Number(hours) > 12)) return undefined;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  const zone = offset ? `${offset}:${offsetMinutes}` : 'Z';
  return `${twoDigits(hour)}:${minutes}:${seconds}${fraction.replace(',', '.')}${zone}`;
}

function moment(year: string, month: string, day: string, time: string): string | undefined {
  const date = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
  // Date takes 30 February as a day in March.
  const exists = year.length === 4 && new Date(`${date}T00:00Z`).getUTCDate() === Number(day);
  return (exists && new Date(`${date}T${time}`).toJSON()) || undefined;
}

/** Every moment that the text can mean, in ISO form: none, one, or two for a date like 01/02/2027. */
export function parseDate(text: string, order?: DateOrder): string[] {
  if (plainlyValid.test(text)) return [text];
  const [, first, separator, second = '', third = '', timeText = '00:00'] = datePattern.exec(text) ?? [];
  const time = isoTime(timeText);
  if (first === undefined || time === undefined) return [];
  if (first.length === 4) return [moment(first, second, third, time) ?? []].flat();

  // Dates with dots put the day first wherever they are used.
  const known = order ?? (separator === '.' ? 'dmy' : undefined);
  const readings = [
    known !== 'mdy' && moment(third, second, first, time),
    known !== 'dmy' && moment(third, first, second, time),
  ];
  return [...new Set(readings.filter((reading) => typeof reading === 'string'))];
}
