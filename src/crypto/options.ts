/** The keys of an encrypted file, each of 16, 24 or 32 bytes. Keys given directly win over the retriever. */
export interface DecryptionOptions {
  /** The key of the footer, and of the columns that have no key of their own. */
  footerKey?: Uint8Array
  /** Column keys by the leaf's stored path, dotted: `tags.list.element`. */
  columnKeys?: Readonly<Record<string, Uint8Array>>
  /** The AAD prefix. Needed where the file does not store it; where the file does, the two must be equal. */
  aadPrefix?: string | Uint8Array
  /** Finds a key by what the writer recorded about it. Called at most once per file for each key that is needed. */
  keyRetriever?(keyMetadata: Uint8Array): Uint8Array | Promise<Uint8Array>
}
