// Chooses the bins of a histogram, and turns an aggregate's groups into bars, empty ones included.
import type { DataType } from '../../common/data-type.ts'
import type { Column } from '../../vectors/table.ts'
import type { ValueOptions } from '../../vectors/vector.ts'
import type { Bar, DisplayTokenKind } from '../protocol.ts'

const MAX_NUMBER_BINS = 20
const MAX_TIME_BINS = 36

interface Bins {
  readonly term: { readonly op: string; readonly width?: number }
  readonly caption: string
  barsOf(keys: Column, counts: readonly number[]): Bar[]
}

/** The bins for values from `min` to `max`. Undefined for a type, or a range, that a histogram does not suit. */
export function binsOf(type: DataType, min: Column, max: Column): Bins | undefined {
  if (/^u?int\d/.test(type.kind))
    return integerBins(...([min, max].map(end => BigInt(end.get(0) as number)) as [bigint, bigint]))
  if (type.kind === 'date' || type.kind === 'timestamp') return timeBins(type.kind === 'date', min, max)
  if (type.kind !== 'decimal' && !type.kind.startsWith('float')) return undefined
  const [least, most] = [Number(min.get(0)), Number(max.get(0))]
  const width = Math.max(roundWidth(most - least), type.kind === 'decimal' ? Number(`1e-${type.scale}`) : 0)
  const size = Math.max(Math.abs(least), Math.abs(most))
  // Bins must be far wider than the gap between neighbouring doubles, and must start at a finite one.
  if (!(least < most && width > size * 1e-12 && Number.isFinite(size + width))) return undefined
  return {
    term: { op: 'bin', width },
    caption: `Histogram, in steps of ${width}`,
    barsOf: (keys, counts) =>
      fill(
        'number',
        present(keys).map(key => Math.round(Number(key) / width)),
        counts,
        bin => String(Number((bin * width).toPrecision(15))),
      ),
  }
}

function integerBins(least: bigint, most: bigint): Bins {
  const width = Math.max(1, roundWidth(Number(most - least)))
  return {
    term: { op: 'bin', width },
    caption: width === 1 ? 'Histogram' : `Histogram, in steps of ${width}`,
    barsOf(keys, counts) {
      const starts = present(keys).map(key => BigInt(key as number))
      const bins = starts.map(start => Math.round(Number(start - starts[0]) / width))
      return fill('number', bins, counts, bin => String(starts[0] + BigInt(bin) * BigInt(width)))
    },
  }
}

/** The least of 1, 2 and 5 times a power of ten that divides the range into few enough bins. */
function roundWidth(range: number): number {
  const least = range / MAX_NUMBER_BINS
  const exponent = Math.floor(Math.log10(least))
  return [1, 2, 5, 10].map(digit => Number(`${digit}e${exponent}`)).find(width => width >= least) ?? 0
}

const fixedUnit = (op: string, milliseconds: number, cut: RegExp) => ({
  op,
  cut,
  indexOf: (time: Date): number => Math.floor(time.getTime() / milliseconds),
  startOf: (index: number): Date => new Date(index * milliseconds),
})
const calendarUnit = (op: string, months: number, cut: RegExp) => ({
  op,
  cut,
  indexOf: (time: Date): number => Math.floor((time.getUTCFullYear() * 12 + time.getUTCMonth()) / months),
  startOf: (index: number): Date => new Date(new Date(0).setUTCFullYear(0, index * months)),
})
/** The units that times are binned by, finest first. `cut` is the end of an ISO time that the unit does not need. */
const TIME_UNITS = [
  fixedUnit('minute', 60_000, /:00\.000Z$/),
  fixedUnit('hour', 3_600_000, /:00\.000Z$/),
  fixedUnit('day', 86_400_000, /T.*/),
  calendarUnit('month', 1, /-01T.*/),
  calendarUnit('year', 12, /-01-01T.*/),
]
const AS_DATE: ValueOptions = { temporal: 'date', lenient: true }

function timeBins(isDate: boolean, min: Column, max: Column): Bins | undefined {
  const [first, last] = [min.get(0, AS_DATE), max.get(0, AS_DATE)] as Date[]
  if (Math.max(-first.getTime(), last.getTime()) >= 8.6e15) return undefined
  const units = TIME_UNITS.slice(isDate ? 2 : 0)
  const unit = units.find(({ indexOf }) => indexOf(last) - indexOf(first) < MAX_TIME_BINS) ?? units[units.length - 1]
  const span = unit.indexOf(last) - unit.indexOf(first)
  const step = span < MAX_TIME_BINS ? 1 : roundWidth(span)
  return {
    term: { op: unit.op },
    caption: `Histogram, by ${step === 1 ? unit.op : `${step} years`}`,
    barsOf(keys, counts) {
      const bins = present(keys, AS_DATE).map(key => Math.floor(unit.indexOf(key as Date) / step))
      return fill('temporal', bins, counts, bin =>
        unit
          .startOf(bin * step)
          .toISOString()
          .replace(unit.cut, ''),
      )
    },
  }
}

/** The keys of the groups, which ascend, without the null that may end them. */
function present(keys: Column, options?: ValueOptions): unknown[] {
  return keys.toArray(options).filter(key => key !== null)
}

/** One bar for each bin from the first of the ascending `bins` to the last. */
function fill(
  kind: DisplayTokenKind,
  bins: readonly number[],
  counts: readonly number[],
  labelOf: (bin: number) => string,
): Bar[] {
  const totals = new Array<number>(bins[bins.length - 1] - bins[0] + 1).fill(0)
  for (const [i, bin] of bins.entries()) totals[bin - bins[0]] += counts[i]
  return totals.map((count, i) => ({ label: [[kind, labelOf(bins[0] + i)]], count }))
}
