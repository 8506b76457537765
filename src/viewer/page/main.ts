// The page's entry point: chooses a file, and handles what does not depend on which one it is.

import { formatBytes, plural } from '../../common/quantities.ts'
import type { Failure, ListedFile, ReadSettings } from '../protocol.ts'
import { shown } from '../text.ts'
import { WorkerClient } from './client.ts'
import { byId, h } from './dom.ts'
import { FilterBox } from './filter-box.ts'
import { Inspector } from './inspector.ts'
import { PruningMap } from './pruning-map.ts'
import { SchemaPanel } from './schema-panel.ts'
import { type Panels, TableController } from './table-controller.ts'

interface FileChoice extends ReadSettings {
  readonly name: string
  readonly source: Blob | string
}

const panels: Panels = {
  schema: new SchemaPanel(),
  filter: new FilterBox(),
  inspector: new Inspector(),
  map: new PruningMap(),
}
const chooser = byId<HTMLSelectElement>('files')
const picker = byId<HTMLInputElement>('picker')
const jump = byId<HTMLInputElement>('jump')
const choices: FileChoice[] = []
let client: WorkerClient | undefined
let view: TableController | undefined

function setState(state: 'empty' | 'loading' | 'failed' | 'ready'): void {
  document.body.dataset.state = state
}

function fail(title: string, message: string): void {
  byId('failure-title').textContent = title
  byId('failure-message').textContent = message
  setState('failed')
}

async function show({ name, source, binaryAsString, int96Unit }: FileChoice): Promise<void> {
  const shortName = shown(name.split(/[/\\]/).at(-1) || name)
  client?.close()
  view = undefined
  jump.value = ''
  document.title = `${shortName} · Intarsia`
  byId('file-name').textContent = shortName
  byId('file-name').title = shown(name)
  byId('facts').replaceChildren()
  byId('loading-text').textContent = `Opening ${shortName}…`
  setState('loading')
  try {
    client = new WorkerClient()
    const summary = await client.call('open', { source, binaryAsString, int96Unit })
    const { numRows, columns, byteLength, createdBy } = summary
    const facts = [plural(numRows, 'row'), plural(columns.length, 'column'), formatBytes(byteLength), createdBy]
    byId('facts').replaceChildren(...facts.filter(Boolean).map(fact => h('li', {}, fact)))
    setState('ready')
    view = new TableController(client, summary, panels)
    if (document.activeElement !== chooser) view.grid.element.focus()
  } catch (failure) {
    fail(`${shortName} could not be opened`, (failure as Failure).message)
  }
}

function add(added: readonly FileChoice[]): void {
  if (added.length === 0) return
  const first = choices.length
  for (const choice of added) {
    choices.push(choice)
    chooser.append(h('option', {}, shown(choice.name)))
  }
  chooser.selectedIndex = first
  chooser.hidden = choices.length < 2
  byId('file-name').hidden = choices.length > 1
  void show(added[0])
}

function addFiles(files: FileList | null | undefined): void {
  add([...(files ?? [])].map(file => ({ name: file.name, source: file })))
}

async function addListedFiles(): Promise<void> {
  if (location.protocol === 'file:') {
    fail('This page needs a web server', 'Browsers start no worker from a file: address. Any static server will do.')
    return
  }
  const listed: ListedFile[] = await fetch('files.json')
    .then(response => response.json())
    .catch(() => [])
  if (choices.length > 0) return
  setState('empty')
  add(listed.map(file => ({ ...file, source: new URL(file.url, location.href).href })))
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

function closeInspector(): void {
  view?.closeInspector()
  view?.grid.element.focus()
}

function listenForCommands(): void {
  const help = byId<HTMLDialogElement>('help')
  byId('help-open').addEventListener('click', () => help.showModal())
  byId('help-close').addEventListener('click', () => help.close())
  byId('inspector-close').addEventListener('click', closeInspector)
  byId('inspector-copy').addEventListener('click', () => void view?.copy())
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
  addEventListener('keydown', event => {
    if (help.open || event.ctrlKey || event.metaKey || event.altKey) return
    if (event.key === 'Escape') return closeInspector()
    if ((event.target as Element).matches('input, select')) return
    const field = { '/': panels.filter.input, g: jump }[event.key]
    if (field) {
      field.focus()
      field.select()
    } else if (event.key === '?') help.showModal()
    else return
    event.preventDefault()
  })
}

listenForFiles()
listenForCommands()
void addListedFiles()
