import { badQuery, type ParquetError } from '../../common/errors.ts'
import type { ValueOptions } from '../vector.ts'

/** Value options, checked and with every choice made. */
export type ValueForm = Readonly<Required<ValueOptions>>

const CHOICES: Record<keyof ValueOptions, readonly unknown[]> = {
  int64: ['bigint', 'number', 'string'],
  decimals: ['string', 'number', 'bigint'],
  temporal: ['date', 'iso', 'raw'],
  maps: ['map', 'object', 'entries'],
  json: [false, true],
  lenient: [false, true],
}

const DEFAULT_FORM: ValueForm = {
  int64: 'bigint',
  decimals: 'string',
  temporal: 'date',
  maps: 'map',
  json: false,
  lenient: false,
}
export const JSON_FORM: ValueForm = {
  int64: 'string',
  decimals: 'string',
  temporal: 'iso',
  maps: 'entries',
  json: true,
  lenient: false,
}

const show = (value: unknown): string =>
  typeof value === 'string' ? `'${value}'` : typeof value === 'object' && value ? 'an object' : String(value)

/**
 * Checks value options and makes the choices that they leave open, by a dataset's `defaults` where it has some.
 * Switching `json` on sets those aside, but for `lenient`, since they could lose what the preset promises to keep.
 */
export function resolveForm(options: ValueOptions | undefined, defaults?: ValueOptions): ValueForm {
  if (options === undefined) return defaults ? resolveForm(defaults) : DEFAULT_FORM
  if (typeof options !== 'object' || options === null) {
    throw badQuery(`Value options must be an object, not ${show(options)}`)
  }
  const { json = defaults?.json } = options
  let base = json ? JSON_FORM : DEFAULT_FORM
  if (defaults) base = resolveForm({ ...(json && !defaults.json ? { lenient: defaults.lenient } : defaults), json })
  const form: Record<string, unknown> = { ...base }
  for (const name in options) {
    if (!Object.hasOwn(CHOICES, name)) {
      throw badQuery(`Unknown value option "${name}"; the options are ${Object.keys(CHOICES).join(', ')}`)
    }
    const choices = CHOICES[name as keyof ValueOptions]
    const choice = options[name as keyof ValueOptions]
    if (choice === undefined) continue
    if (!choices.includes(choice)) {
      throw badQuery(`The option ${name} must be one of ${choices.map(show).join(', ')}, not ${show(choice)}`)
    }
    form[name] = choice
  }
  return form as ValueForm
}

/** The error for a value that the chosen form would change or lose. */
export function cannotHold(form: ValueForm, option: keyof ValueOptions, value: string, instead: string): ParquetError {
  return badQuery(`The option ${option}: ${show(form[option])} cannot hold ${value}; use ${option}: ${instead}`)
}
