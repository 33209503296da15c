/** How many milliseconds a zone's clocks are ahead of UTC at a moment. */
export type Zone = (moment: number) => number;

const dayMs = 86_400_000;

const ownZone: Zone = (moment) => new Date(moment).getTimezoneOffset() * -60_000;

/** A formatter is costly to make. */
const zones = new Map<string | undefined, Zone>([[undefined, ownZone]]);

function namedZone(timeZone: string): Zone {
  const { format } = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  return (moment) => {
    const [, sign, hours = 0, minutes = 0] = /GMT(.)(\d+):(\d+)/.exec(format(moment)) ?? [];
    return (Number(hours) * 60 + Number(minutes)) * (sign === '+' ? 60_000 : -60_000);
  };
}

/** Without a name, the process's zone. Throws for a name that is not known. */
export function zoneOf(name: string | undefined): Zone {
  const zone = zones.get(name) ?? namedZone(name as string);
  zones.set(name, zone);
  return zone;
}

/**
 * A moment after `from` and up to `to` at which the clocks are changed. A change within a day of either end is
 * never passed over, while two in between that cancel out may be.
 */
export function clockChange(zone: Zone, from: number, to: number): number | undefined {
  const offset = zone(from);
  const probes = [from + dayMs, to - dayMs, to].filter((probe) => probe > from && probe <= to);
  let late = probes.find((probe) => zone(probe) !== offset);
  if (late === undefined) return undefined;
  for (let early = from; late - early > 1; ) {
    const middle: number = Math.floor((early + late) / 2);
    if (zone(middle) === offset) early = middle;
    else late = middle;
  }
  return late;
}

/** Whether the clocks have been set back, and show this time for the second time. */
export function isRepeated(zone: Zone, moment: number): boolean {
  const earlier = zone(moment - dayMs);
  const setBack = earlier - zone(moment);
  return setBack > 0 && zone(moment - setBack) === earlier;
}
