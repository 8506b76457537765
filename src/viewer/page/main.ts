// The page's entry point: chooses a file, and handles what does not depend on which one it is.

import { formatBytes, plural } from '../../common/quantities.ts'
import type { Failure, ListedFile } from '../protocol.ts'
import { shown } from '../text.ts'
import { BackendClient } from './client.ts'
import { byId, h } from './dom.ts'
import { FilterBox } from './filter-box.ts'
import { Inspector } from './inspector.ts'
import { cancelLastTask, hideNotice } from './messages.ts'
import { onAddressChange, type Place, readAddress, START, writeAddress } from './place.ts'
import { PruningMap } from './pruning-map.ts'
import { SchemaPanel } from './schema-panel.ts'
import { SummaryPanel } from './summary-panel.ts'
import { type Panels, TableController } from './table-controller.ts'

interface FileChoice extends ListedFile {
  readonly dropped?: Blob
}

const panels: Panels = {
  schema: new SchemaPanel(),
  filter: new FilterBox(),
  inspector: new Inspector(),
  summary: new SummaryPanel(),
  map: new PruningMap(),
}
const chooser = byId<HTMLSelectElement>('files')
const picker = byId<HTMLInputElement>('picker')
const jump = byId<HTMLInputElement>('jump')
const choices: FileChoice[] = []
let current: FileChoice | undefined
let client: BackendClient | undefined
let view: TableController | undefined

function setState(state: 'empty' | 'loading' | 'failed' | 'ready'): void {
  document.body.dataset.state = state
}

function fail(title: string, { message, detail }: Pick<Failure, 'message' | 'detail'>, again?: () => void): void {
  byId('failure-title').textContent = title
  byId('failure-message').textContent = message
  byId('failure-detail').textContent = detail ?? ''
  byId('failure-retry').hidden = !again
  byId('failure-retry').onclick = again ?? null
  setState('failed')
}

async function show(choice: FileChoice, place = START): Promise<void> {
  const { name, url, calls, dropped, binaryAsString, int96Unit } = choice
  const shortName = shown(name.split(/[/\\]/).findLast(Boolean) ?? name)
  const source = dropped ?? (url && new URL(url, location.href).href)
  const onPlace = (place: Place): void => writeAddress(name, dropped, place)
  // A browser reads a dropped file only as it was when it was chosen.
  const reopen = dropped
    ? { label: 'Choose it again', run: () => picker.click() }
    : { label: 'Reopen', run: () => void show(choice, view?.place) }
  view?.close()
  client?.close()
  view = undefined
  current = choice
  chooser.selectedIndex = choices.indexOf(choice)
  jump.value = ''
  document.title = `${shortName} · Intarsia`
  byId('file-name').textContent = shortName
  byId('file-name').title = shown(name)
  byId('facts').replaceChildren()
  byId('loading-text').textContent = `Opening ${shortName}…`
  setState('loading')
  onPlace(place)
  try {
    client = new BackendClient(calls)
    const overview = await client.call('open', { source, binaryAsString, int96Unit }, undefined, ({ share = 0 }) => {
      if (share > 0) byId('loading-text').textContent = `Opening ${shortName}… ${Math.floor(100 * share)}%`
    })
    const { numRows, numFiles, columns, byteLength, createdBy } = overview
    const facts = [
      plural(numRows, 'row'),
      plural(columns.length, 'column'),
      !source && plural(numFiles, 'file'),
      byteLength !== undefined && formatBytes(byteLength),
      createdBy,
    ]
    byId('facts').replaceChildren(...facts.filter(Boolean).map(fact => h('li', {}, fact)))
    setState('ready')
    view = new TableController({ name: shortName, client, overview, reopen, onPlace }, panels)
    if (document.activeElement !== chooser) view.grid.element.focus()
    void view.restore(place)
  } catch (caught) {
    const failure = caught as Failure
    fail(
      `${shortName} could not be opened`,
      failure,
      failure.remedy && !dropped ? () => void show(choice, place) : undefined,
    )
  }
}

function add(added: readonly FileChoice[]): void {
  for (const choice of added) {
    choices.push(choice)
    chooser.append(h('option', {}, shown(choice.name) + (choice.url || choice.dropped ? '' : ' (as one table)')))
  }
  chooser.hidden = choices.length < 2
  byId('file-name').hidden = choices.length > 1
}

function addFiles(files: FileList | null | undefined): void {
  const added = [...(files ?? [])].map(file => ({ name: file.name, dropped: file }))
  if (added.length === 0) return
  add(added)
  void show(added[0], added[0].name === current?.name ? view?.place : undefined)
}

/** Shows the file and the place that the address names or, if it names none of the files, the default one. */
function followAddress(): void {
  const { name, dropped, place } = readAddress()
  if (name !== undefined && dropped && !choices.some(choice => choice.name === name)) add([{ name, dropped }])
  const named = current?.name === name ? current : choices.findLast(choice => choice.name === name)
  const choice = named ?? choices.find(({ isDefault }) => isDefault) ?? choices[0]
  if (!choice) setState('empty')
  else if (view && choice === current) void view.restore(place)
  else void show(choice, named && place)
}

async function start(): Promise<void> {
  if (location.protocol === 'file:') {
    const message = 'Browsers start no worker from a file: address. Any static server will do.'
    return fail('This page needs a web server', { message })
  }
  const listed: ListedFile[] = await fetch('files.json')
    .then(response => response.json())
    .catch(() => [])
  onAddressChange(followAddress)
  if (choices.length > 0) return
  add(listed)
  followAddress()
}

function listenForFiles(): void {
  chooser.addEventListener('change', () => void show(choices[chooser.selectedIndex]))
  for (const button of document.querySelectorAll('.pick')) button.addEventListener('click', () => picker.click())
  picker.addEventListener('change', () => {
    addFiles(picker.files)
    picker.value = ''
  })
  const { classList } = document.body
  addEventListener('dragover', event => {
    if (!event.dataTransfer?.types.includes('Files')) return
    event.preventDefault()
    classList.add('dropping')
  })
  addEventListener('dragleave', ({ relatedTarget }) => relatedTarget || classList.remove('dropping'))
  addEventListener('drop', event => {
    classList.remove('dropping')
    if (!event.dataTransfer?.types.includes('Files')) return
    event.preventDefault()
    addFiles(event.dataTransfer.files)
  })
}

function closePanels(): void {
  view?.closePanels()
  view?.grid.element.focus()
}

function listenForCommands(): void {
  const help = byId<HTMLDialogElement>('help')
  byId('help-open').addEventListener('click', () => help.showModal())
  byId('help-close').addEventListener('click', () => help.close())
  byId('inspector-close').addEventListener('click', closePanels)
  byId('summary-close').addEventListener('click', closePanels)
  byId('summary-open').addEventListener('click', () => view?.toggleSummary())
  byId('save').addEventListener('click', () => void view?.save())
  byId('notice-close').addEventListener('click', hideNotice)
  byId('no-rows-clear').addEventListener('click', () => panels.filter.clear())
  byId('theme').addEventListener('click', () => {
    const { dataset } = document.documentElement
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
    dataset.theme = isDark ? 'light' : 'dark'
  })
  byId('jump-form').addEventListener('submit', event => {
    event.preventDefault()
    const row = Math.min(Number(jump.value.replace(/\D/g, '')), Number.MAX_SAFE_INTEGER)
    jump.value = ''
    view?.grid.element.focus()
    void view?.goTo(row)
  })
  const edit = (field: HTMLInputElement): void => {
    field.focus()
    field.select()
  }
  const commands: Record<string, (() => unknown) | undefined> = {
    '/': () => edit(panels.filter.input),
    g: () => edit(jump),
    s: () => view?.sortByActiveColumn(),
    i: () => view?.toggleSummary(),
    e: () => view?.save(),
    r: () => (byId('notice').hidden ? view?.reloadFailed() : byId('notice-action').click()),
    '?': () => help.showModal(),
  }
  // Escape cancels running work before it does anything else, wherever the focus is.
  addEventListener(
    'keydown',
    event => event.key === 'Escape' && !help.open && cancelLastTask() && event.stopPropagation(),
    true,
  )
  addEventListener('keydown', event => {
    if (help.open || event.ctrlKey || event.metaKey || event.altKey) return
    if (event.key === 'Escape') return closePanels()
    const command = commands[event.key]
    if (!command || (event.target as Element).matches('input, select')) return
    event.preventDefault()
    command()
  })
}

listenForFiles()
listenForCommands()
void start()
