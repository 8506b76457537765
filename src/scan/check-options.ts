import { badQuery } from '../common/errors.ts'
import { nearestName } from '../schema/resolve.ts'

/** What a valid value is, in words and as a test. */
export type Rule = readonly [expected: string, test: (value: unknown) => boolean]

export const SIGNAL: Rule = [
  'an AbortSignal',
  value => typeof (value as AbortSignal | null)?.addEventListener === 'function',
]
/** For an option whose value is checked where it is used. */
export const ANYTHING: Rule = ['', () => true]
export const typed = (type: string): Rule => [`a ${type}`, value => typeof value === type]
export const isCount = (value: unknown, least: number): boolean =>
  (Number.isInteger(value) || value === Number.POSITIVE_INFINITY) && (value as number) >= least
export const count = (least: number): Rule => [`a whole number, ${least} or more`, value => isCount(value, least)]
export const oneOf = (...choices: string[]): Rule => [
  `'${choices.join("' or '")}'`,
  value => choices.includes(value as string),
]

/** Refuses unknown options and invalid values. A misspelt option would otherwise be ignored, even a filter. */
export function checkOptions(subject: string, options: object, known: Record<string, Rule>): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw badQuery(`The ${subject} options must be an object`)
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue
    if (!Object.hasOwn(known, name)) {
      const names = Object.keys(known)
      const nearest = nearestName(name, names)
      throw badQuery(
        `Unknown ${subject} option "${name}". ${nearest ? `Did you mean "${nearest}"?` : `The options are: ${names.join(', ')}`}`,
      )
    }
    const [expected, test] = known[name]
    if (!test(value)) throw badQuery(`The ${subject} option ${name} must be ${expected}`)
  }
}
