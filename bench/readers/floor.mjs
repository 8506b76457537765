// What any reader has to do: decompress each page, and write the output once. Nothing is read from disk or decoded.
import { readFileSync } from 'node:fs'
import { parquetMetadata } from 'hyparquet'
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js'
import { open } from 'intarsia'
import { bytesOf } from '../harness/digest.mjs'
import { importSources } from '../harness/sources.mjs'
import { arraysOf } from './intarsia.mjs'

const WASM_PAGE_BYTES = 2 ** 16
/** The Snappy kernel may read and write this far past its buffers. */
const PADDING = 256

function compressedPagesOf(file) {
  const bytes = new Uint8Array(readFileSync(file))
  const chunks = parquetMetadata(bytes.buffer).row_groups.flatMap(group => group.columns.map(each => each.meta_data))
  const reader = { view: new DataView(bytes.buffer), offset: 0 }
  const pages = []
  for (const chunk of chunks.filter(each => each.codec !== 'UNCOMPRESSED')) {
    reader.offset = Number(chunk.dictionary_page_offset || chunk.data_page_offset)
    const end = reader.offset + Number(chunk.total_compressed_size)
    while (reader.offset < end) {
      // The fields of PageHeader and DataPageHeaderV2, by their numbers in parquet.thrift.
      const { field_2: size, field_3: storedSize, field_8: v2 = {} } = deserializeTCompactProtocol(reader)
      const { field_5: definitionBytes = 0, field_6: repetitionBytes = 0, field_7: isCompressed = true } = v2
      const levels = definitionBytes + repetitionBytes
      const body = bytes.subarray(reader.offset + levels, reader.offset + storedSize)
      reader.offset += storedSize
      if (isCompressed && size > levels)
        pages.push({ codec: chunk.codec, body, size: size - levels, isText: chunk.type === 'BYTE_ARRAY' })
    }
  }
  return pages
}

const largest = (pages, sizeOf) => pages.reduce((most, page) => Math.max(most, sizeOf(page)), 0)

/** Calls the kernel itself, on pages that are in its memory already: the codec around it would copy each one twice. */
function snappyPass(pages) {
  const binary = readFileSync(new URL('../../src/kernels/generated/decode.wasm', import.meta.url))
  const module = new WebAssembly.Module(binary)
  // The Snappy kernel calls none of the module's imports.
  const imports = {}
  for (const { module: from, name } of WebAssembly.Module.imports(module))
    imports[from] = { ...imports[from], [name]() {} }
  const { memory, initialize, decompressSnappy } = new WebAssembly.Instance(module, imports).exports
  initialize()
  const target = memory.buffer.byteLength
  let end = target + largest(pages, page => page.size) + PADDING
  memory.grow(Math.ceil(pages.reduce((sum, page) => sum + page.body.length, end + PADDING) / WASM_PAGE_BYTES))
  const placed = pages.map(({ body, size, isText }) => {
    new Uint8Array(memory.buffer).set(body, end)
    end += body.length
    return [end - body.length, end, target, size, !isText]
  })
  return () => {
    for (const page of placed) if (!decompressSnappy(...page)) throw new Error('The Snappy kernel refused a page')
  }
}

async function codecPass(name, pages) {
  const { loadCodec } = await importSources(['codecs/codecs.ts'])
  const [codec, target] = [await loadCodec(name), new Uint8Array(largest(pages, page => page.size))]
  return () => {
    for (const { body, size } of pages) codec.decompress(body, target.subarray(0, size))
  }
}

export async function floor({ file, files = [file], scan }) {
  const pages = files.flatMap(compressedPagesOf)
  const passes = []
  for (const name of new Set(pages.map(page => page.codec))) {
    const own = pages.filter(page => page.codec === name)
    passes.push(name === 'SNAPPY' ? snappyPass(own) : await codecPass(name, own))
  }
  const output = arraysOf(await (await open(file)).scan(scan).toTable())
  // One block that is used again, since fresh memory and small buffers are costs that a reader can try to avoid.
  const copy = new Uint8Array(output.reduce((sum, array) => sum + array.byteLength, 0))
  const sources = output.map(bytesOf)
  return {
    run() {
      for (const pass of passes) pass()
      let at = 0
      for (const bytes of sources) {
        copy.set(bytes, at)
        at += bytes.length
      }
    },
  }
}
